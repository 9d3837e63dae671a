"""Band powers of short frames by matrix products, which at these sizes are faster than an FFT."""

import numpy as np

from spkver.arrays import Floats

BLOCK_FRAMES = 512  # so that a block's arrays stay in the cache


class BandPowers:
    """(frames, width) -> (frames, bands), for a symmetric `window` and (frequencies, bands) `filters`.

    About a frame's middle, cosines see only its even part and sines only its odd part, which halves the products.
    """

    def __init__(self, window: Floats, cycles_per_sample: Floats, filters: Floats, remove_mean: bool = False) -> None:
        from_middle = np.arange(len(window)) - (len(window) - 1) / 2
        waves = window[:, None] * np.exp(2j * np.pi * np.outer(from_middle, cycles_per_sample))
        waves -= remove_mean * waves.mean(axis=0)
        waves[from_middle == 0] /= 2  # the middle sample of an odd width is in both halves
        half = waves[from_middle <= 0]
        self._cosines, self._sines = half.real.astype(np.float32), half.imag.astype(np.float32)
        self._filters = filters.astype(np.float32)

    def __call__(self, frames: Floats) -> Floats:
        half = len(self._cosines)
        left, right = frames[:, :half].copy(), frames[:, ::-1][:, :half].copy()
        powers, imaginary = (left + right) @ self._cosines, np.subtract(left, right, out=left) @ self._sines
        np.square(powers, out=powers)
        powers += np.square(imaginary, out=imaginary)
        bands: Floats = powers @ self._filters
        return bands
