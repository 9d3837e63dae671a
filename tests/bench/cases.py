"""Each case yields (the work, the peer's timing, ours, how far the answers agree), and fails if they do not."""

import json
import shlex
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile

from spkver.features.cepstra import FilterBank
from spkver.gmm.em import accumulate
from spkver.gmm.model import Gmm
from spkver.io.archives import Archive, write_archive
from spkver.io.lists import read_enroll, read_ids, read_keyed
from spkver.io.models import Model
from spkver.io.outputs import write_lines
from spkver.io.trials import Trials
from spkver.io.ubm import Ubm, read_kaldi_gmm, write_kaldi_gmm
from spkver.parts import Part
from tests.bench.embeddings import embeddings
from tests.bench.lists import tables
from tests.bench.timing import fastest, timed
from tests.support import ROOT, score_table

PEERS = f"PYTHONPATH={shlex.quote(str(ROOT))} python -m tests.bench.peers"
KALDI_MFCC = (
    "--sample-frequency=8000 --frame-length=20 --window-type=hamming --dither=0 --num-mel-bins=24 --low-freq=300 "
    "--high-freq=3400 --num-ceps=17"
)


class Bench:
    def __init__(self, task, cores, repeats):
        self.task, self.cores, self.repeats = task, cores, repeats
        Path("task").unlink(missing_ok=True)
        Path("task").symlink_to(task)
        self.split = sorted(Path("task").glob("*/trials"))[0].parent

    def time(self, command):
        return fastest(command, self.repeats)

    def jobs(self, command):
        """A shell command that runs `command` once for each core at the same time, with $j as the job's number."""
        start = f'pids=; for j in $(seq {self.cores}); do ({command}) & pids="$pids $!"; done'
        return start + "; for pid in $pids; do wait $pid; done"

    def each(self, pattern):
        return " ".join(pattern.replace("$j", str(job)) for job in range(1, self.cores + 1))

    def split_scp(self, source, keys, name):
        table = read_keyed(Path(source))
        write_lines(Path(f"{name}.scp"), (f"{key} {table[key][1]}" for key in keys))
        sizes = (
            Archive(f"scp:{source}").lengths(keys)
            if source == "feats.scp"
            else [Path(table[key][1]).stat().st_size for key in keys]
        )
        for job in range(1, self.cores + 1):
            write_lines(
                Path(f"{name}.{job}.scp"), (f"{key} {table[key][1]}" for key in Part(job, self.cores).of(keys, sizes))
            )

    @cached_property
    def features(self):
        """feats.scp, bg*.scp of the background, tests*.scp of the first split, and a UBM in both formats."""
        timed("spkver extract-mfcc task/data ark,scp:feats.ark,feats.scp")
        self.split_scp("feats.scp", read_ids(Path("task/background")), "bg")
        self.split_scp("feats.scp", Trials(self.split / "trials").items.names, "tests")
        timed("spkver train-ubm scp:bg.scp ubm.mdl; spkver convert-ubm --to-kaldi ubm.mdl ubm.dubm")
        return Archive("scp:feats.scp")

    @cached_property
    def kaldi_ubm(self):
        """train_diag_ubm.sh: 20 passes on half a million frames, then 4 on every second one, by its top 30."""
        assert self.features
        half = "'ark:subsample-feats --n=2 scp:bg.'$j'.scp ark:- |'"
        steps = [
            f"gmm-global-init-from-feats --num-threads={self.cores} --num-frames=500000 --min-gaussian-weight=0.0001 "
            "--num-gauss=1024 --num-gauss-init=512 --num-iters=20 scp:bg.scp kaldi.dubm",
            self.jobs(f"gmm-gselect --n=30 kaldi.dubm {half} ark:gselect30.$j"),
        ]
        accumulation = self.jobs(f"gmm-global-acc-stats --gselect=ark,s,cs:gselect30.$j kaldi.dubm {half} $j.acc")
        summed = f"'gmm-global-sum-accs - {self.each('$j.acc')} |'"
        update = f"gmm-global-est --min-gaussian-weight=0.0001 kaldi.dubm {summed} kaldi.dubm"
        return timed("; ".join(steps + [accumulation, update] * 4))


def mfcc(bench):
    recordings = read_keyed(Path("task/data/wav.scp"))
    write_lines(Path("whole/wav.scp"), (f"{key} {source}" for key, (_, source) in recordings.items()))
    bench.split_scp("whole/wav.scp", sorted(recordings), "wav")
    peer = bench.time(
        bench.jobs(
            f"compute-mfcc-feats {KALDI_MFCC} scp:wav.$j.scp ark:raw.$j.ark; "
            "compute-vad ark:raw.$j.ark ark:vad.$j.ark; "
            "select-feats 1-16 ark:raw.$j.ark ark:- | add-deltas --delta-order=1 ark:- ark:- "
            "| select-voiced-frames ark:- ark,s,cs:vad.$j.ark ark:voiced.$j.ark; "
            "compute-cmvn-stats ark:voiced.$j.ark ark:- | apply-cmvn ark,s,cs:- ark:voiced.$j.ark ark:kaldi.$j.ark"
        )
    )
    ours = bench.time("spkver extract-mfcc whole ark:whole.ark")
    # The speech detectors differ by design, so the features are compared on all frames.
    write_lines(Path("few"), Archive("ark:raw.1.ark").keys[:10])
    timed("spkver extract-mfcc --items few --normalize none --vad ark:kept.ark whole ark:few.ark")
    theirs = Archive(
        "ark:spkver copy --items few ark:raw.1.ark ark:- | select-feats 1-16 ark:- ark:- "
        "| add-deltas --delta-order=1 ark:- ark:- |"
    )
    error = max(
        np.abs(theirs[key][Archive("ark:kept.ark")[key] > 0] - Archive("ark:few.ark")[key]).max() for key in theirs.keys
    )
    assert error < 0.05
    yield "`extract-mfcc` on whole recordings", peer, ours, f"features within {error:.0e}"


def statistics(bench):
    assert bench.features
    peer = bench.time(bench.jobs("gmm-global-acc-stats ubm.dubm scp:bg.$j.scp $j.acc"))
    ours = bench.time("spkver acc-ubm ubm.mdl scp:bg.scp stats")
    timed(f"gmm-global-est --min-gaussian-weight=0 ubm.dubm 'gmm-global-sum-accs - {bench.each('$j.acc')} |' next.dubm")
    timed("spkver update-ubm ubm.mdl stats next.mdl")
    error = np.abs(read_kaldi_gmm(Path("next.dubm")).means - Ubm(Path("next.mdl")).gmm.means).max()
    assert error < 0.05
    yield "exact EM statistics", peer, ours, f"next means within {error:.0e}"


def ubm(bench):
    peer, ours = bench.kaldi_ubm, bench.time("spkver train-ubm scp:bg.scp ubm.mdl")
    tests = Archive("scp:tests.scp")
    theirs, own = (
        accumulate(gmm, map(tests.matrix, tests.keys)).per_frame
        for gmm in (read_kaldi_gmm(Path("kaldi.dubm")), Ubm(Path("ubm.mdl")).gmm)
    )
    assert own >= theirs
    yield "`train-ubm`, 1,024 Gaussians", peer, ours, f"held-out log-likelihood {own:.3f}, Kaldi's {theirs:.3f}"


def selection(bench):
    assert bench.features
    peer = bench.time(bench.jobs("gmm-gselect --n=5 ubm.dubm scp:bg.$j.scp ark:gselect.$j"))
    ours = bench.time("spkver select-components ubm.mdl scp:bg.scp ark:top.ark")
    lines = timed("head -20 bg.scp | gmm-gselect --n=5 ubm.dubm scp:- ark,t:-").output.splitlines()
    top = Archive("ark:top.ark")
    theirs = {
        key: np.array(words, int).reshape(-1, 5) for key, *words in (line.replace(";", " ").split() for line in lines)
    }
    same = np.concatenate([(rows == top[key][:, :5]).all(axis=1) for key, rows in theirs.items()]).mean()
    assert same > 0.995
    yield "top 5 components", peer, ours, f"{same:.2%} of frames identical"


def scoring(bench):
    assert bench.features
    trials, gmm = Trials(bench.split / "trials"), Ubm(Path("ubm.mdl")).gmm
    timed(f"spkver adapt-gmm ubm.mdl scp:feats.scp {bench.split}/enroll adapted.mdl")
    timed(
        "spkver select-components ubm.mdl scp:tests.scp ark:top.ark; "
        "gmm-gselect --n=5 ubm.dubm scp:tests.scp ark,scp:gselect,gselect.scp"
    )
    adapted, places = Model(Path("adapted.mdl")), read_keyed(Path("tests.scp"))
    for number, (name, rows) in enumerate(zip(trials.models.names, trials.models.rows_by_name(), strict=True)):
        write_kaldi_gmm(Path(f"models/{number}.dubm"), Gmm(gmm.weights, gmm.means + adapted[name], gmm.variances))
        write_lines(Path(f"models/{number}.scp"), (f"{item} {places[item][1]}" for item in trials.items.values(rows)))
    likes = "gmm-global-get-frame-likes --average --gselect=scp:gselect.scp"
    peer = bench.time(
        bench.jobs(
            f"{likes} ubm.dubm scp:tests.$j.scp ark,t:ubm.$j.likes; "
            f"for m in $(seq $((j - 1)) {bench.cores} {len(trials.models.names) - 1}); "
            f"do {likes} models/$m.dubm scp:models/$m.scp ark,t:models/$m.likes; done"
        )
    )
    ours = bench.time(
        f"spkver score-gmm --selection ark:top.ark ubm.mdl scp:tests.scp adapted.mdl {bench.split}/trials gmm.txt"
    )

    def likelihoods(*paths):
        return {key: float(value) for path in paths for key, (_, value) in read_keyed(Path(path)).items()}

    scores, under_ubm = score_table("gmm.txt"), likelihoods(*bench.each("ubm.$j.likes").split())
    error = max(
        abs(value - under_ubm[item] - scores[name, item])
        for number, name in enumerate(trials.models.names)
        for item, value in likelihoods(f"models/{number}.likes").items()
    )
    assert error < 0.01  # a near tie for fifth place can change one frame by several nats
    yield f"`score-gmm`, {len(trials):,} trials", peer, ours, f"scores within {error:.0e}"


def svm(bench):
    """Real UPSK vectors of short pieces, dealt out as 4,000 background items and 1,000 models of 8."""
    assert bench.features
    timed("spkver train-psk --power 0.5 --background task/background ubm.mdl scp:bg.scp psk.mdl")
    cutting = "--piece-frames 500 --max-pieces 100000 --background all"
    write_lines(Path("all"), bench.features.keys)
    timed(f"spkver map-psk {cutting} ubm.mdl scp:feats.scp psk.mdl ark:pieces.ark")
    pieces, listed, rng = Archive("ark:pieces.ark"), set(read_ids(Path("task/background"))), np.random.default_rng(0)
    by_item = {}
    for key in pieces.keys:
        by_item.setdefault(key.partition("#")[0], []).append(pieces[key])
    background = rng.permutation([row for item in sorted(listed) for row in by_item[item]])[:4000]
    enrolled = [by_item[items[0]] for path in Path("task").glob("*/enroll") for items in read_enroll(path).values()]
    enrolments = np.array([rng.choice(enrolled[number % len(enrolled)], 8) for number in range(1000)])
    np.save("svm-background.npy", background)
    np.save("svm-enrolments.npy", enrolments)
    records = [(f"b{n:04d}", row) for n, row in enumerate(background)]
    write_lines(Path("svm.background"), (key for key, _ in records))
    write_archive(
        "ark:svm.ark",
        records + [(f"m{m:04d}-{n}", row) for m, rows in enumerate(enrolments) for n, row in enumerate(rows)],
    )
    write_lines(
        Path("svm.enroll"), (" ".join([f"m{m:04d}", *(f"m{m:04d}-{n}" for n in range(8))]) for m in range(1000))
    )
    peer = bench.time(bench.jobs(f"{PEERS} svm $j {bench.cores}"))
    ours = bench.time("spkver train-svm --background svm.background ark:svm.ark svm.enroll svm.mdl")
    stored = Model(Path("svm.mdl"))
    difference = np.array([stored[name] for name in stored.names]) - np.vstack(
        [np.load(path) for path in bench.each("svm-peer.$j.npy").split()]
    )
    error = np.abs(enrolments[:, 0] @ difference[:, :-1].T + difference[:, -1]).max()
    assert error < 0.01
    yield f"`train-svm`, 1,000 models against {len(background):,}", peer, ours, f"scores within {error:.0e}"


def prosody(bench):
    recordings = {key: source for key, (_, source) in list(read_keyed(Path("task/data/wav.scp")).items())[5::10]}
    write_lines(Path("prosody/wav.scp"), (f"{key} {source}" for key, source in recordings.items()))
    peer, ours = (
        bench.time(f"{PEERS} praat"),
        bench.time("spkver extract-prosody --contours ark:contours.ark prosody ark:segments.ark"),
    )
    contours, close = Archive("ark:contours.ark"), []
    for key, (times, theirs) in np.load("praat.npz").items():
        speech = FilterBank().speech_frames(soundfile.read(recordings[key])[0], None, 30)
        own = contours[key][np.rint((times - contours[key][0, 0]) * 100).astype(int).clip(0, len(contours[key]) - 1), 1]
        close.append((np.abs(own - theirs) <= 0.02 * theirs)[speech[np.rint(times * 100 - 1).astype(int)]])
    share = np.concatenate(close).mean()
    assert share >= 0.98
    yield "`extract-prosody`, CPU time", peer.by_cpu(), ours.by_cpu(), f"{share:.1%} of speech frames within 2%"


def write_trials(name, models, items):
    rng = np.random.default_rng(0)
    with Path(f"{name}.trials").open("w") as trials, Path(f"{name}.scores").open("w") as scores:
        for model in range(models):
            labels = (np.arange(items) + model) % 25 == 0
            values, pairs = (
                rng.normal(size=items) + 3 * labels,
                [f"model-{model:05d} segment-{item:06d}" for item in range(items)],
            )
            trials.writelines(
                f"{pair} {'target' if label else 'nontarget'}\n" for pair, label in zip(pairs, labels, strict=True)
            )
            scores.writelines(f"{pair} {value:.6f}\n" for pair, value in zip(pairs, values.tolist(), strict=True))


def eer(bench):
    write_trials("large", 2000, 5000)
    peer = bench.time("paste <(cut -d' ' -f3 large.scores) <(cut -d' ' -f3 large.trials) | compute-eer -")
    ours = bench.time("spkver eer --json large.scores large.trials")
    error = abs(float(peer.output) - json.loads(ours.output)["eer"])
    assert error < 0.005
    yield "`eer`, 10 million trials", peer, ours, f"EER within {error:.0e}"


def start_up(bench):
    write_trials("small", 4, 25)
    peer = fastest("python -c 'import numpy, click'", 20)
    yield "`spkver --help`", peer, fastest("spkver --help", 20), ""
    yield "`eer`, 100 trials", peer, fastest("spkver eer small.scores small.trials", 20), ""


def ivector(bench):
    """The same UBM, pieces, dimension and 5 EM steps. Kaldi takes the UBM with full covariances."""
    features = bench.features
    ranges = [
        f"{key}-{start:06d} {place}[{start}:{min(start + 1000, features.shape(key)[0]) - 1}]"
        for key, (_, place) in read_keyed(Path("bg.scp")).items()
        for start in range(0, max(1, features.shape(key)[0] - 500), 1000)
    ]
    for job in range(1, bench.cores + 1):
        write_lines(Path(f"pieces.{job}.scp"), Part(job, bench.cores).of(ranges))
    steps = [
        "gmm-global-to-fgmm ubm.dubm full.ubm",
        "ivector-extractor-init --ivector-dim=150 --use-weights=false full.ubm kaldi.ie",
        bench.jobs("for s in pieces tests; do gmm-global-get-post --n=5 ubm.dubm scp:$s.$j.scp ark:$s.$j.post; done"),
    ]
    steps += 5 * [
        bench.jobs(
            "ivector-extractor-acc-stats --update-variances=false kaldi.ie "
            "scp:pieces.$j.scp ark,s,cs:pieces.$j.post $j.acc"
        ),
        f"ivector-extractor-sum-accs {bench.each('$j.acc')} all.acc",
        f"ivector-extractor-est --num-threads={bench.cores} kaldi.ie all.acc kaldi.ie",
    ]
    steps.append(
        bench.jobs("ivector-extract kaldi.ie scp:tests.$j.scp ark,s,cs:tests.$j.post ark:kaldi-ivectors.$j.ark")
    )
    peer = bench.time("; ".join(steps))
    ours = bench.time(
        "spkver train-ivector --dim 150 --iterations 5 --background task/background ubm.mdl scp:bg.scp extractor.mdl; "
        "spkver map-ivector ubm.mdl scp:tests.scp extractor.mdl ark:ivectors.ark"
    )
    kernels = []
    for archive in (Archive(f"ark:cat {bench.each('kaldi-ivectors.$j.ark')} |"), Archive("ark:ivectors.ark")):
        rows = np.array([archive[key] for key in sorted(archive.keys)])
        kernels.append(np.corrcoef(rows - rows.mean(axis=0))[np.tril_indices(len(rows), -1)])
    correlation = np.corrcoef(kernels)[0, 1]
    assert correlation > 0.7
    yield "i-vector training and extraction", peer, ours, f"cosines correlate {correlation:.2f}"


def recipe(bench):
    kernels = ["upsk", "umpsk", "tupsk2000", "tupsk4000", "tupsk8000"]
    fusions = ["gmm+upsk", "gmm+umpsk", *(f"umpsk+{kernel}" for kernel in kernels[2:]), "gmm+umpsk+tupsk8000"]
    for work, systems in (
        ("the paper's one-conversation systems", ["gmm", *kernels, *fusions]),
        ("those and the refined ones", []),
    ):
        ours = bench.time(f"rm -rf exp; spkver recipe one_conversation --systems={','.join(systems)} task exp")
        yield f"{work}, against Kaldi's UBM alone", bench.kaldi_ubm, ours, ""


CASES = {
    case.__name__: case
    for case in (
        mfcc,
        statistics,
        ubm,
        selection,
        scoring,
        svm,
        prosody,
        eer,
        start_up,
        ivector,
        recipe,
        embeddings,
        tables,
    )
}
