import contextlib
import io
import struct
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soundfile

from spkver.errors import InputError
from spkver.io.audio import audio_info, open_recording, read_audio_file
from tests.io.recordings import RATE, encoded, sphere, sweep
from tests.support import damaged, needs_kaldi, run, write


def by_libsndfile(container, subtype=None, **options):
    buffer = io.BytesIO()
    soundfile.write(buffer, sweep(), RATE, subtype, format=container, **options)
    return buffer.getvalue()


MAKERS = {
    "wav": lambda: by_libsndfile("WAV"),
    "wav with tags": lambda: by_libsndfile("WAV") + b"LIST" + struct.pack("<I", 300) + bytes(range(100)) * 3,
    "big-endian wav": lambda: by_libsndfile("WAV", endian="BIG"),
    "gsm wav": lambda: by_libsndfile("WAV", "GSM610"),
    "ima adpcm wav": lambda: by_libsndfile("WAV", "IMA_ADPCM"),
    "ms adpcm wav": lambda: by_libsndfile("WAV", "MS_ADPCM"),
    "rf64": lambda: by_libsndfile("RF64"),
    "wave64": lambda: by_libsndfile("W64"),
    "aiff": lambda: by_libsndfile("AIFF"),
    "au": lambda: by_libsndfile("AU"),
    "caf": lambda: by_libsndfile("CAF"),
    "sphere": lambda: by_libsndfile("NIST"),
    "flac": lambda: by_libsndfile("FLAC"),
    "piped flac": lambda: encoded("flac", "flac", piped=True),
    "vorbis": lambda: by_libsndfile("OGG"),
    "opus": lambda: encoded("ogg", "libopus"),
    "mp3": lambda: encoded("mp3", "libmp3lame"),
    "lame's mp3": lambda: by_libsndfile("MP3"),
    "piped mp3": lambda: encoded("mp3", "libmp3lame", piped=True),
    "aac": lambda: encoded("adts", "aac"),
    "m4a": lambda: encoded("ipod", "aac"),
    "fragmented mp4": lambda: encoded("mp4", "aac", piped=True, movflags="empty_moov", frag_duration="1000000"),
    "mp4 video": lambda: encoded("mp4", "aac", video=True),
    "mkv video": lambda: encoded("matroska", "flac", video=True),
    "avi video": lambda: encoded("avi", "pcm_s16le", video=True),
    "ts video": lambda: encoded("mpegts", "aac", video=True),
    "flv": lambda: encoded("flv", "aac"),
    "webm": lambda: encoded("webm", "libopus"),
    "browser's webm": lambda: encoded("webm", "libopus", piped=True),
    "wavpack": lambda: encoded("wv", "wavpack"),
}
JOINABLE = [form for form in MAKERS if form not in ("caf", "wavpack", "big-endian wav")]


@cache
def made(form):
    return MAKERS[form]()


@pytest.fixture(autouse=True)
def in_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(data, rate=8000, **options):
    return read_audio_file(write("sound", data), rate, **options)


def read_source(source, rate=RATE, *span):
    with open_recording(source) as recording:
        return recording.read(rate, None, *span)


def assert_is_the_sweep(samples):
    """Codecs add up to 0.3 s of their own, and Vorbis can lose part of its last frame."""
    assert 2.98 < len(samples) / 8000 < 3.3
    for time in (0.5, 1.5, 2.8):
        spectrum = np.abs(np.fft.rfft(samples[round((time - 0.05) * 8000) :][:800]))
        assert spectrum.argmax() * 10 == pytest.approx(200 + 400 * time, abs=65)
    assert samples.std() == pytest.approx(sweep().std() / 32768, rel=0.15)


@pytest.mark.parametrize("form", MAKERS)
def test_a_whole_file_is_read_whole_and_a_cut_one_refused(form, rng):
    data = made(form)
    assert_is_the_sweep(read(data))
    assert audio_info("sound").channels == 1
    for share in (0.307, 0.613, 0.911):
        with pytest.raises(InputError, match=r"sound: is (cut short|damaged)"):
            read(data[: int(share * len(data))])


@pytest.mark.parametrize("form", JOINABLE)
def test_files_joined_with_cat_are_all_read(form):
    for part in np.array_split(read(made(form) * 3), 3):
        assert_is_the_sweep(part)
    with pytest.raises(InputError):
        read((made(form) * 2)[: int(1.613 * len(made(form)))])


@pytest.mark.parametrize(("container", "codec"), [("mp3", "libmp3lame"), ("wav", "pcm_s16le"), ("adts", "aac")])
@pytest.mark.parametrize("piped", [False, True])
def test_joined_files_may_differ_in_rate(container, codec, piped):
    first, second = (encoded(container, codec, rate=rate, piped=piped) for rate in (16000, 8000))
    samples, length = read(first + second), len(read(first))
    assert_is_the_sweep(samples[:length])
    assert_is_the_sweep(samples[length:])
    with pytest.raises(InputError, match="sampled at 8000 Hz"):
        read(first + second, 16000)


def test_an_mp3_of_variable_rate_without_a_length_header(rng):
    """Its first frames are large, so a length estimated from them is far too short."""
    samples = np.append(rng.normal(0, 0.2, RATE // 2), sweep() / 32768)
    soundfile.write("vbr.mp3", samples, RATE, bitrate_mode="VARIABLE", compression_level=0.3)
    headerless = Path("vbr.mp3").read_bytes().replace(b"Xing", bytes(4), 1)
    assert_is_the_sweep(read(headerless)[4000:])


def test_mp3_tags_are_not_damage():
    tag = b"TAG" + b"title".ljust(125, b"\0")
    for form in ("mp3", "piped mp3", "lame's mp3"):
        assert len(read((made(form) + tag) * 2)) == pytest.approx(2 * len(read(made(form))), abs=600)


@pytest.mark.parametrize("miscount", [1, 16, 44, -20000, -96000])
def test_a_wav_header_that_miscounts(miscount):
    wav = made("wav")
    samples = read(wav[:40] + struct.pack("<I", len(wav) - 44 + miscount) + wav[44:], RATE)
    np.testing.assert_array_equal(samples, sweep() / 32768)


def test_a_wav_file_that_lacks_a_hundredth_of_a_second_is_cut():
    with pytest.raises(InputError, match="is cut short"):
        read(made("wav")[:-320])


@pytest.mark.parametrize(
    "coding",
    [
        ["sample_coding -s6 mu-law"],
        ["sample_byte_format -s6 mu-law"],
        ["sample_coding -s6 mu-law", "sample_byte_format -s6 mu-law"],
    ],
)
def test_sphere_headers_that_spell_out_mu_law(coding):
    usual = by_libsndfile("NIST", "ULAW")
    sizes = ["channel_count -i 1", f"sample_rate -i {RATE}", "sample_n_bytes -i 1", f"sample_count -i {3 * RATE}"]
    np.testing.assert_array_equal(read(sphere(usual[1024:], *sizes, *coding), RATE), read(usual, RATE))


def test_decoded_channels_and_segments_are_exact():
    both = np.column_stack([sweep()[::-1], sweep()])
    with open_recording(write("two", encoded("ipod", "alac", both))) as recording:
        for channel, start, end in ((1, 2, None), (0, 0.5, 1.25), (1, 0, 3.4)):
            expected = both[round(start * RATE) : end and round(end * RATE), channel] / 32768
            np.testing.assert_array_equal(recording.read(RATE, channel, start, end), expected)
        with pytest.raises(InputError, match="has 2 channels"):
            recording.read(RATE)
        with pytest.raises(InputError, match=r"is 3\.00 s long"):
            recording.read(RATE, 0, 1, 3.6)


def test_a_track_is_never_picked_silently():
    with pytest.raises(InputError, match="has 2 audio tracks"):
        read(encoded("matroska", "flac", tracks=2))
    with pytest.raises(InputError, match="has no audio track"):
        read(encoded("mp4", "aac", video=True, tracks=0))


@pytest.mark.parametrize("name", ["-", "touch ran |", "concat:other|other", "file:other", "a%d.raw", "other:0"])
def test_a_name_is_only_a_name(name):
    write("other", encoded("ipod", "aac", sweep(1)))
    with pytest.raises(InputError, match="No such file"):
        read_audio_file(name, 8000)
    for form in ("wav", "m4a"):
        assert_is_the_sweep(read_audio_file(write(name, made(form)), 8000))
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.aac\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.aac\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_not_followed(text):
    write("other.aac", made("aac"))
    with pytest.raises(InputError, match="is not readable audio"):
        read_audio_file(write("list.m3u8", text), 8000)


def test_recordings_in_an_archive():
    first, second = made("wav"), encoded("wav", "pcm_s16le", sweep(1))
    write("wav.ark", b"a " + first + b"b " + second)
    np.testing.assert_array_equal(read_source("wav.ark:2"), sweep() / 32768)
    np.testing.assert_array_equal(read_source(f"wav.ark:{len(first) + 4}", RATE, 0.5), sweep(1)[8000:] / 32768)
    with pytest.raises(InputError, match="no WAV recording starts at byte 3"):
        read_source("wav.ark:3")
    write("wav.ark", b"a " + first[:-2])
    with pytest.raises(InputError, match="is cut short"):
        read_source("wav.ark:2")


@needs_kaldi
def test_an_archive_from_kaldis_wav_copy():
    write("in.scp", f"a {write('a.wav', made('wav'))}\nb a.wav\n")
    run("wav-copy", "scp:in.scp", "ark,scp:wav.ark,wav.scp")
    for source in Path("wav.scp").read_text().split()[1::2]:
        np.testing.assert_array_equal(read_source(source), sweep() / 32768)


def test_a_pipe_whose_reader_stops_early():
    size = len(write("a.wav", made("wav")).read_bytes())
    endless = "cat a.wav /dev/zero"
    for command in (
        f"{endless} | head -c {size}",
        f"({endless} | head -c {size})",
        f"(trap '' PIPE; {endless}) | head -c {size}",
    ):
        np.testing.assert_array_equal(read_source(f"{command} |"), sweep() / 32768)
    for command in (
        f"false | {endless} | head -c {size}",
        f"{endless} | head -c {size} && cat a.wav",
        "cat a.wav b | cat",
    ):
        with pytest.raises(InputError, match="failed with status"):
            read_source(f"{command} |")


def test_damage_gives_samples_or_a_message(rng):
    for form in MAKERS:
        for _ in range(6):
            data = made(form)
            with contextlib.suppress(InputError):
                samples = read(damaged(data[:120], rng) + data[120:] if rng.random() < 0.5 else damaged(data, rng))
                assert np.isfinite(samples).all()


def test_wav_files_are_read_without_loading_pyav():
    write("a.wav", made("wav"))
    script = "import sys, spkver.io.audio as a; a.read_audio_file('a.wav', 8000); print('av' in sys.modules)"
    assert run(sys.executable, "-c", script).stdout == "False\n"
