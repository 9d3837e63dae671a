"""A back end's examples in a model file: dense or sparse rows, or frames with their top components."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spkver.io.models import Model
from spkver.system.protocols import Examples

SPARSE_FIELDS = ("data", "indices", "indptr")
FRAME_FIELDS = ("frames", "components", "log_posteriors")


def example_arrays(examples: Examples) -> Iterator[tuple[str, NDArray[Any]]]:
    if isinstance(examples, np.ndarray):
        yield "rows", examples
    elif isinstance(examples, list):
        yield "lengths", np.array([len(item.frames) for item in examples])
        yield from ((name, np.vstack([getattr(item, name) for item in examples])) for name in FRAME_FIELDS)
    else:
        yield "shape", np.array(examples.shape)
        yield from ((name, getattr(examples, name)) for name in SPARSE_FIELDS)


def read_examples(stored: Model) -> Examples:
    if "rows" in stored.names:
        return stored["rows"]
    if "lengths" in stored.names:
        from spkver.gmm.selection import Selected

        cuts = np.cumsum(stored["lengths"])[:-1]
        fields = [np.split(stored[name].copy(), cuts) for name in FRAME_FIELDS]
        return [Selected(*item) for item in zip(*fields, strict=True)]
    from scipy import sparse

    return sparse.csr_array(tuple(stored[name].copy() for name in SPARSE_FIELDS), tuple(stored["shape"]))
