"""Our table reader beside the libraries that could replace it.

Each side is a whole process that reads 10 million trials and their scores, checks that the pairs are distinct and the
same in both lists, and prints the mean target score. PyArrow and Polars are compared where they are installed. They
are given the easiest case, one space between fields, which is all that their readers can take.
"""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np


def with_spkver(trials, scores):
    from spkver.io.trials import Scores, Trials

    key = Trials(Path(trials))
    return Scores(Path(scores)).of(key)[key.labels].mean()


def with_numpy(trials, scores):
    """Fields must be given a width, and longer ids would be cut without a word."""
    key = np.loadtxt(trials, [("model", "S16"), ("item", "S16"), ("label", "S16")], comments=None)
    scored = np.loadtxt(scores, [("model", "S16"), ("item", "S16"), ("score", float)], comments=None)
    assert all(np.array_equal(key[name], scored[name]) for name in ("model", "item"))
    lanes = key.view(np.uint64).reshape(len(key), -1)
    _require_distinct(_mixed(lanes[:, lane] for lane in range(4)))
    return scored["score"][key["label"] == b"target"].mean()


def with_pyarrow(trials, scores):
    import pyarrow as pa
    from pyarrow import compute, csv

    def read(path, third):
        words = pa.dictionary(pa.int32(), pa.string())
        return csv.read_csv(
            path,
            csv.ReadOptions(column_names=["model", "item", third]),
            csv.ParseOptions(delimiter=" "),
            csv.ConvertOptions(column_types={"model": words, "item": words, "label": words}),
        ).unify_dictionaries()

    key, scored = read(trials, "label"), read(scores, "score")
    ids = [key[name].combine_chunks() for name in ("model", "item")]
    assert all(own.equals(scored[name].combine_chunks()) for name, own in zip(("model", "item"), ids, strict=True))
    _require_distinct(ids[0].indices.to_numpy().astype(np.int64) << 32 | ids[1].indices.to_numpy())
    return compute.mean(scored["score"].filter(compute.equal(key["label"], "target"))).as_py()


def with_polars(trials, scores):
    import polars as pl

    def read(path, third):
        rows = pl.scan_csv(path, separator=" ", has_header=False, new_columns=["model", "item", "third"])
        return rows.select(pair=pl.col("model").hash(1) ^ pl.col("item").hash(2), third=third).collect(
            engine="streaming"
        )

    key, scored = read(trials, pl.col("third") == "target"), read(scores, pl.col("third"))
    assert key["pair"].equals(scored["pair"])
    _require_distinct(key["pair"].to_numpy())
    return scored["third"].filter(key["third"]).mean()


def _mixed(lanes):
    keys = np.uint64(0)
    for lane in lanes:
        keys = (keys ^ keys >> np.uint64(29) ^ lane) * np.uint64(0x9E3779B97F4A7C15)
    return keys


def _require_distinct(keys):
    ordered = np.sort(keys)
    assert not (ordered[1:] == ordered[:-1]).any()


def tables(bench):
    """Times are CPU seconds, since the libraries start threads of their own."""
    from tests.bench.cases import write_trials

    write_trials("large", 2000, 5000)
    write_trials("small", 4, 25)
    for size, work in (("large", "10 million trials"), ("small", "100 trials")):
        ours, *peers = (
            (name, bench.time(f"python -P {shlex.quote(__file__)} {name} {size}.trials {size}.scores").by_cpu())
            for name in ("spkver", "numpy", "pyarrow", "polars")
            if find_spec(name)
        )
        for name, peer in peers:
            error = abs(float(peer.output) - float(ours[1].output))
            assert error < 1e-9
            yield f"reading {work}, against {name} (CPU)", peer, ours[1], f"mean within {error:.0e}"


if __name__ == "__main__":
    print(globals()[f"with_{sys.argv[1]}"](*sys.argv[2:]))
