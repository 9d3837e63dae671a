"""Growing a UBM on a bounded sample of frames."""

from collections.abc import Iterable, Iterator

import numpy as np

from spkver.arrays import Floats
from spkver.gmm.em import SMALLEST_VARIANCE, Statistics, accumulate, maximize, split
from spkver.gmm.model import Gmm

STEPS_PER_SIZE = 6
GROWING_FRAMES_PER_COMPONENT = 100
FEWEST_BATCH_FRAMES = 20_000


def draw_sample(matrices: Iterable[Floats], total: int, size: int, rng: np.random.Generator) -> Floats:
    """`size` of the `total` frames, spread evenly over the matrices, in random order."""
    size = min(size, total)
    sample = None
    places = rng.permutation(size)
    seen = 0
    for frames in matrices:
        if sample is None:
            sample = np.empty((size, frames.shape[1]), np.float32)
        first, last = seen * size // total, (seen + len(frames)) * size // total
        sample[places[first:last]] = frames[np.sort(rng.choice(len(frames), last - first, replace=False))]
        seen += len(frames)
    assert sample is not None
    return sample


def schedule(components: int, steps: int, sample_size: int) -> list[tuple[int, int]]:
    """(components, frames) of each EM step. A far-off model learns as much from a small batch as from a large one."""
    sizes = [-(-components // 2**halvings) for halvings in range((components - 1).bit_length() - 1, 0, -1)]
    growing = [(size, size * GROWING_FRAMES_PER_COMPONENT) for size in sizes for _ in range(STEPS_PER_SIZE)]
    batches = components * GROWING_FRAMES_PER_COMPONENT * np.geomspace(1, 4, steps)
    plan = growing + [(components, int(batch)) for batch in batches]
    return [(size, min(max(batch, FEWEST_BATCH_FRAMES), sample_size)) for size, batch in plan]


def grow(
    sample: Floats, plan: Iterable[tuple[int, int]], variance_floor: float, min_count: float
) -> Iterator[tuple[Gmm, Statistics]]:
    """Follow a `schedule` from one Gaussian, each step on the next stretch of the shuffled sample."""
    head = sample[:FEWEST_BATCH_FRAMES].astype(np.float64)
    gmm = Gmm(np.ones(1), head.mean(axis=0)[None], np.maximum(head.var(axis=0), SMALLEST_VARIANCE)[None])
    start = 0
    for size, batch in plan:
        gmm = split(gmm, size)
        statistics = accumulate(gmm, [sample[start : start + batch], sample[: max(0, start + batch - len(sample))]])
        gmm, _ = maximize(gmm, statistics, variance_floor, min_count)
        start = (start + batch) % len(sample)
        yield gmm, statistics
