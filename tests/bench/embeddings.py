"""Back ends at VoxCeleb's scale: 150,000 random embeddings of 256 dimensions, and 600,000 trials.

As a script, it is the plain NumPy peer: python -m tests.bench.embeddings cosine|asnorm.
"""

import sys
from pathlib import Path

import numpy as np

SPEAKERS, BACKGROUND_SPEAKERS, EACH, DIM, TRIALS, TOP = 7500, 6000, 20, 256, 600_000, 300
RECIPE = "rm -rf vox-exp; spkver recipe one_conversation --embeddings scp:vox.scp --systems {} vox vox-exp"
COHORT = f"--cohort-top={TOP} " + " ".join(
    f"--make-lists.cohort-{n}={BACKGROUND_SPEAKERS}" for n in ("models", "items")
)


def write_task():
    """As in VoxCeleb's lists, each model is one item, and about a third of the trials are target."""
    from spkver.io.archives import write_archive
    from spkver.io.outputs import write_lines

    rng = np.random.default_rng(0)
    speakers = np.repeat(np.arange(SPEAKERS), EACH)
    rows = rng.normal(size=(SPEAKERS, DIM)).astype(np.float32)[speakers] * 0.55 + 0.2
    rows += rng.standard_normal(rows.shape, np.float32)
    keys, first = [f"id{speaker:05d}-{n % EACH:05d}" for n, speaker in enumerate(speakers)], BACKGROUND_SPEAKERS * EACH
    write_archive("ark,scp:vox.ark,vox.scp", zip(keys, rows, strict=True))
    np.savez("vox.npz", keys=keys, vectors=rows)
    models = rng.integers(first, len(keys), 2 * TRIALS)
    same = models // EACH * EACH + rng.integers(EACH, size=len(models))
    tests = np.where(rng.random(len(models)) < 0.4, same, rng.integers(first, len(keys), len(models)))
    pairs = np.unique(np.column_stack([models, tests])[models != tests], axis=0)
    pairs = pairs[np.sort(rng.choice(len(pairs), TRIALS, replace=False))].tolist()
    labels = ["target" if m // EACH == t // EACH else "nontarget" for m, t in pairs]
    write_lines(Path("vox/data/utt2spk"), (f"{key} {key[:7]}" for key in keys))
    write_lines(Path("vox/background"), keys[:first])
    write_lines(Path("vox/test/enroll"), (f"{key} {key}" for key in keys[first:]))
    write_lines(Path("vox/test/trials"), (f"{keys[m]} {keys[t]} {x}" for (m, t), x in zip(pairs, labels, strict=True)))
    write_lines(Path("vox.pairs"), (f"{keys[m]} {keys[t]}" for m, t in pairs))
    write_lines(Path("vox.spk2utt"), (" ".join([keys[n][:7], *keys[n : n + EACH]]) for n in range(0, first, EACH)))


def numpy_peer(norm):
    stored = np.load("vox.npz")
    numbers, rows = {key: n for n, key in enumerate(stored["keys"].tolist())}, stored["vectors"]
    first = BACKGROUND_SPEAKERS * EACH
    rows = rows - rows[:first].mean(axis=0)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    pairs = [line.split() for line in Path("vox.pairs").read_text().splitlines()]
    models, tests = np.array([[numbers[model], numbers[test]] for model, test in pairs]).T
    scores = (rows[models] * rows[tests]).sum(axis=1)
    if norm == "asnorm":
        sides = []
        for own, cohort in ((models, rows[EACH - 1 : first : EACH]), (tests, rows[:first:EACH])):
            top = np.sort(rows[first:] @ cohort.T, axis=1)[:, -TOP:]
            sides.append((scores - top.mean(axis=1)[own - first]) / top.std(axis=1)[own - first])
        scores = sum(sides) / 2
    Path("peer.txt").write_text("".join(f"{m} {t} {score}\n" for (m, t), score in zip(pairs, scores, strict=True)))


def embeddings(bench):
    from tests.bench.timing import timed
    from tests.support import ROOT

    def scores(path):
        return np.loadtxt(path, usecols=2)

    write_task()
    peer_script = f"PYTHONPATH='{ROOT}' OPENBLAS_NUM_THREADS={bench.cores} python -m tests.bench.embeddings"
    for norm, system in (("cosine", "embedding"), ("asnorm", f"embedding-asnorm {COHORT}")):
        peer, ours = bench.time(f"{peer_script} {norm}"), bench.time(RECIPE.format(system))
        error = np.abs(scores("peer.txt") - scores(f"vox-exp/scores/{system.split()[0]}.txt")).max()
        assert error < 0.01
        cost = f"{ours.cpu_seconds:.1f} s of CPU and a folder of {timed('du -sm vox-exp').output.split()[0]} MB"
        yield (
            f"the recipe with {norm} and its report, against NumPy's scores alone",
            peer,
            ours,
            f"within {error:.0e}; {cost}",
        )
        if norm == "cosine":
            ours = bench.time("spkver score-pairs vox.npz vox.pairs ours.txt")
            yield "`score-pairs`, 600,000 cosines, against NumPy", peer, ours, ""
    training = (
        "ivector-mean scp:vox.scp mean; ivector-subtract-global-mean mean scp:vox.scp ark:- "
        "| ivector-normalize-length ark:- ark:kaldi.ark; ivector-compute-plda ark:vox.spk2utt ark:kaldi.ark kaldi.plda"
    )
    timed(f"split -n l/{bench.cores} --numeric-suffixes=1 -a 1 vox.pairs pairs.")
    scoring = bench.jobs("ivector-plda-scoring kaldi.plda ark:kaldi.ark ark:kaldi.ark pairs.$j kaldi.$j.txt")
    peer, ours = bench.time(f"{training}; {scoring}"), bench.time(RECIPE.format("embedding-centered-plda"))
    theirs = np.concatenate([scores(path) for path in bench.each("kaldi.$j.txt").split()])
    correlation = np.corrcoef(theirs, scores("vox-exp/scores/embedding-centered-plda.txt"))[0, 1]
    assert correlation > 0.98
    agreement = f"scores correlate {correlation:.3f}; {ours.cpu_seconds:.1f} s of CPU"
    yield "the recipe with PLDA and its report, against Kaldi's scores alone", peer, ours, agreement
    work = "vox-exp/work/shared/embedding-centered"
    ours = bench.time(f"spkver score-pairs --plda {work}-plda/plda.mdl ark:{work}/vectors.ark vox.pairs ours.txt")
    yield "`score-pairs --plda`, against `ivector-plda-scoring`", bench.time(scoring), ours, ""


if __name__ == "__main__":
    numpy_peer(sys.argv[1])
