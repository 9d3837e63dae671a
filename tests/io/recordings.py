"""Recordings in the forms that users' programs write, made with PyAV."""

import io
from types import SimpleNamespace

import av
import numpy as np

RATE = 16000


def sweep(seconds=3.0, rate=RATE):
    """A rising tone, so that a sample's place can be told from its neighbours."""
    times = np.arange(round(seconds * rate)) / rate
    return (9000 * np.sin(2 * np.pi * (200 + 200 * times) * times)).astype(np.int16)


def encoded(container, codec, samples=None, rate=RATE, piped=False, video=False, tracks=1, **options):
    """`samples` has a column for each channel. `piped` writes as to a pipe, with no way back to the header."""
    samples = sweep(rate=rate) if samples is None else samples
    layout, buffer = "mono" if samples.ndim == 1 else "stereo", io.BytesIO()
    with av.open(SimpleNamespace(write=buffer.write) if piped else buffer, "w", container, options) as output:
        streams = [output.add_stream(codec, rate, layout=layout) for _ in range(tracks)]
        if video:
            pictures = output.add_stream("mpeg4", 2, width=32, height=32)
            for _ in range(8):
                output.mux(pictures.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            output.mux(pictures.encode(None))
        for stream in streams:
            for start in range(0, len(samples), 1600):
                frame = av.AudioFrame.from_ndarray(samples[start : start + 1600].reshape(1, -1), "s16", layout)
                frame.rate, frame.pts = rate, start
                output.mux(stream.encode(frame))
            output.mux(stream.encode(None))
    return buffer.getvalue()


def sphere(samples, *fields):
    return "\n".join(["NIST_1A", "   1024", *fields, "end_head\n"]).encode().ljust(1024) + samples
