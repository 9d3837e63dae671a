"""extract-embedding beside the usual loops: python -m tests.bench.networks NETWORK.onnx TASK_DIR WORK_DIR.

All sides are whole processes on the same cores, and read the same 16 kHz files: a spread of the task's items. The first
case gives the network the same frames on both sides, so it takes only items that fit one window. The second is what a
user gets: our defaults leave out the pauses, and cut long items into windows.
"""

import os
import shlex
from pathlib import Path

import click
import numpy as np
import soundfile

from spkver.features.embedding import NETWORK_RATE, WINDOW_SECONDS, SpeakerNetwork
from spkver.io.audio_items import AudioItems
from spkver.io.data_folder import read_audio_items
from spkver.io.outputs import write_lines
from spkver.threads import thread_count
from tests.bench.timing import fastest
from tests.support import read_all

PEERS = Path(__file__).with_name("network_peers.py").resolve()
FILE = click.Path(exists=True, resolve_path=True)


def write_files(items, count, folder):
    chosen = items[:: -(-len(items) // count)]
    for key, samples in AudioItems(chosen, upsample=True).map(NETWORK_RATE, lambda _, samples: samples):
        soundfile.write(f"{key}.wav", samples, NETWORK_RATE, subtype="FLOAT")
    write_lines(Path(folder, "wav.scp"), (f"{item.key} {item.key}.wav" for item in chosen))


@click.command()
@click.option("--items", default=200, help="In each case.")
@click.option("--repeats", default=3, help="Runs of each side that takes under 20 s. The fastest counts.")
@click.option("--torch-network", type=FILE, help="A Python file that sets `network` to the same network in PyTorch.")
@click.option("--torch-python", default="python", help="A command for a Python with torchaudio and soundfile.")
@click.argument("network", type=FILE)
@click.argument("task", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(resolve_path=True, path_type=Path))
def main(items, repeats, torch_network, torch_python, network, task, work):
    every, convention = list(read_audio_items(task / "data").values()), SpeakerNetwork(network).settings["convention"]
    work.mkdir(parents=True, exist_ok=True)
    os.chdir(work)
    peers = {"ONNX Runtime": ("python", "onnx", network)}
    if torch_network:
        peers["PyTorch"] = (torch_python, "torch", torch_network)
    short = [item for item in every if item.rough_seconds < 1.5 * WINDOW_SECONDS]
    print(f"{thread_count()} cores\n\n| work | peer s | ours s | ratio | peer MB | ours MB | agreement |")
    print(f"|{' --- |' * 7}")
    for case, chosen, options in (("same frames", short, "--no-speech-only"), ("defaults", every, "")):
        write_files(chosen, items, "data")
        stage = f"spkver extract-embedding --network {shlex.quote(network)} {options} data ark:ours.ark"
        ours, vectors = fastest(stage, repeats), read_all("ark:ours.ark")
        for name, (python, *words) in peers.items():
            peer = fastest(f"{python} {shlex.join([str(PEERS), *words, convention])} data/wav.scp peer.npz", repeats)
            cosines = [vectors[key] @ row / np.linalg.norm(row) for key, row in np.load("peer.npz").items()]
            assert case != "same frames" or min(cosines) >= 0.999
            times = f"{peer.seconds:.3g} | {ours.seconds:.3g} | {peer.seconds / ours.seconds:.2f}"
            sizes = f"{peer.megabytes:.0f} | {ours.megabytes:.0f}"
            agreement = f"least cosine {min(cosines):.5f}, median {np.median(cosines):.5f}"
            print(f"| `extract-embedding`, {case}, against {name} | {times} | {sizes} | {agreement} |", flush=True)


main()
