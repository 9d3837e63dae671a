"""The size and speed of a saved system: python -m tests.bench.saved SYSTEM_DIR AUDIO.

AUDIO is one speaker's recording of at least 135 s. Its first two minutes are enrolled, and the next 15 s verified.
"""

import sys
import tempfile
import timeit
from dataclasses import replace
from pathlib import Path

import soundfile

import spkver
from tests.bench.timing import fastest

folder, (samples, rate) = Path(sys.argv[1]).resolve(), soundfile.read(sys.argv[2], dtype="float32")
with tempfile.TemporaryDirectory() as scratch:
    enrolment, test, voice_file = (Path(scratch) / name for name in ("enrolment.wav", "test.wav", "a.voice"))
    soundfile.write(enrolment, samples[: 120 * rate], rate)
    soundfile.write(test, samples[120 * rate : 135 * rate], rate)
    system = spkver.System.load(folder)
    (voice := system.enroll([enrolment])).save(voice_file)
    voices = {str(number): replace(voice) for number in range(1000)}
    calls = {
        "enrolling 2 minutes, loaded": lambda: system.enroll([enrolment]),
        "`verify` of 15 s, loaded": lambda: system.verify(voice, test),
        "`identify` among 1,000 voices, loaded": lambda: system.identify(voices, test),
    }
    print(f"| the folder | {sum(path.stat().st_size for path in folder.rglob('*')) / 1e6:.0f} MB |")
    print(f"| a voice file | {voice_file.stat().st_size / 1e6:.2f} MB |")
    for work, call in calls.items():
        print(f"| {work} | {1000 * sorted(timeit.repeat(call, number=1, repeat=9))[4]:.0f} ms |")
    whole = fastest(f"spkver verify '{folder}' {voice_file} {test} || (($? == 3))", 5)
    print(f"| `verify` of 15 s, as a whole process | {whole.seconds:.2f} s, {whole.megabytes:.0f} MB |")
