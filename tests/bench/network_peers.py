"""The usual loops over files: python network_peers.py onnx|torch NETWORK CONVENTION WAV_SCP OUT.npz.

Each file goes whole through the network, on the library's own choice of threads. Nothing of spkver is imported, so the
PyTorch loop can run in an environment of its own.
"""

import runpy
import sys
from pathlib import Path

import numpy as np
import soundfile

RATE, FILTERS = 16000, 80
WINDOW_AND_SCALE = {"wespeaker": ("hamming", 32768), "3d-speaker": ("povey", 1)}


def onnx_embedder(network, window):
    import kaldi_native_fbank as knf
    import onnxruntime

    session, options = onnxruntime.InferenceSession(network), knf.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, window, FILTERS

    def embed(samples):
        bank = knf.OnlineFbank(options)
        bank.accept_waveform(RATE, samples.tolist())
        features = np.array([bank.get_frame(index) for index in range(bank.num_frames_ready)])
        return session.run(None, {session.get_inputs()[0].name: (features - features.mean(axis=0))[None]})[0][0]

    return embed


def torch_embedder(script, window):
    import torch
    from torchaudio.compliance.kaldi import fbank

    network = runpy.run_path(script)["network"].eval()

    @torch.no_grad()
    def embed(samples):
        features = fbank(torch.from_numpy(samples)[None], num_mel_bins=FILTERS, window_type=window)
        return network((features - features.mean(dim=0))[None])[0].numpy()

    return embed


def main(library, network, convention, wav_scp, out):
    window, scale = WINDOW_AND_SCALE[convention]
    embed = {"onnx": onnx_embedder, "torch": torch_embedder}[library](network, window)
    files = dict(line.split(maxsplit=1) for line in Path(wav_scp).read_text().splitlines())
    np.savez(out, **{key: embed(soundfile.read(path, dtype="float32")[0] * scale) for key, path in files.items()})


main(*sys.argv[1:])
