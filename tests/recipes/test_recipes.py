import csv
import re
import shutil
import sys
import zipfile
from collections import Counter

import numpy as np
import soundfile

from spkver.io.archives import write_archive
from spkver.io.task import Task
from spkver.scoring.evidence import NO_EVIDENCE
from tests.support import ENVIRONMENT, ROOT, SMALL, assert_same_scores, run, score_table, write


def results(exp):
    return {
        row["system"]: row for row in csv.DictReader((exp / "results.tsv").read_text().splitlines(), delimiter="\t")
    }


def test_the_demo_prints_the_papers_tables_and_beats_chance(tmp_path):
    printed = run("spkver", "recipe", "demo", cwd=tmp_path).stdout
    assert len(re.findall(r"^Table \d", printed, re.MULTILINE)) == 6
    assert re.findall(r"wav: (\w+), log-likelihood", printed) == ["accepted", "rejected"]
    assert "synthetic" in printed.splitlines()[-1]
    acoustic, extended = (results(tmp_path / "exp/demo" / name) for name in ("one_conversation", "extended_data"))
    assert max(float(row["eer"]) for row in acoustic.values()) < 20
    assert max(float(extended[name]["eer"]) for name in ("prosody", "artic", "word1", "word2")) < 35
    assert (tmp_path / "exp/demo/one_conversation/figures/figure1.png").is_file()


def test_every_kind_of_system_copes_with_empty_items(corpus, tmp_path, rng):
    run("cp", "-r", corpus / "extended_data", task := tmp_path / "task")
    lists, segments = (
        Task(task),
        dict(line.split(maxsplit=1) for line in (task / "data/segments").read_text().splitlines()),
    )
    emptied = [*next(iter(lists.splits[0].enroll.values())), (task / "background").read_text().split()[0]]
    soundfile.write(tmp_path / "silent.wav", np.zeros(8000 * len(emptied)), 8000)
    silent = {key: f"silent {number} {number + 1}" for number, key in enumerate(emptied)}
    write(task / "data/wav.scp", f"silent {tmp_path}/silent.wav\n" + (task / "data/wav.scp").read_text())
    write(
        task / "data/segments",
        "".join(f"{key} {silent.get(key, rest)}\n" for key, rest in segments.items()),
    )
    write(
        task / "data/text",
        "".join(line for line in (task / "data/text").read_text().splitlines(True) if line.split()[0] not in emptied),
    )
    centers = {speaker: rng.normal(size=20) for speaker in lists.speakers}
    write_archive(
        f"ark:{tmp_path}/x.ark",
        [(item, centers[speaker] + rng.normal(0, 0.3, 20)) for item, speaker in lists.utt2spk.items()],
    )
    systems = "best,ivector,anchor,umpsk-joined-tnorm,tupsk50-znorm,gsv-pca20-align0.1,"
    systems += "embedding+gmm,embedding-lda-plda-asnorm,artic-align0.1"
    options = [
        *SMALL,
        "--train-ivector.dim=10",
        "--extract-mfcc.copies=0",
        "--systems",
        systems,
        f"--embeddings=ark:{tmp_path}/x.ark",
    ]
    log = run("spkver", "recipe", "extended_data", *options, task, tmp_path / "exp").stderr
    assert f"'{emptied[0]}' has no speech" in log
    found = results(tmp_path / "exp")
    assert list(found) == [*systems.split(","), "embedding"]
    assert all(int(row["trials"]) == len(lists.labels) for row in found.values())
    silent_model = next(iter(lists.splits[0].enroll))
    for name in set(found) - {"embedding", "embedding-lda-plda-asnorm"}:
        scores = score_table(tmp_path / f"exp/scores/{name}.txt")
        has_none = [trial[0] == silent_model or trial[1] in emptied for trial in scores]
        assert [score == NO_EVIDENCE for score in scores.values()] == has_none
        assert int(found[name]["no_evidence"]) == sum(has_none)
    assert float(found["embedding"]["eer"]) < 2


def test_text_alone_with_own_backgrounds_and_no_labels(task, tmp_path):
    (task / "data/wav.scp").unlink()
    write(task / "split2/background", "".join((task / "background").read_text().splitlines(True)[4:]))
    for split in ("split1", "split2"):
        write(task / split / "trials", re.sub(r" \w*target", "", (task / split / "trials").read_text()))
    printed = run(
        "spkver",
        "recipe",
        "extended_data",
        "--systems=prosody,word1+word2+artic",
        "--lexical-ngrams.min-count=3",
        task,
        tmp_path / "exp",
    ).stdout
    assert "Left out for lack of audio, text, --network or --embeddings: prosody, part of" in printed
    assert "eer" not in results(tmp_path / "exp")["word1+word2"]
    assert len(Task(task).read_scores(tmp_path / "exp/scores/word1+word2.txt")) == len(Task(task).labels)


def test_a_wheel_holds_all_that_a_recipe_needs(task, tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}", cwd=ROOT)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(installed := tmp_path / "site packages")
    inside = {**ENVIRONMENT, "PYTHONPATH": str(installed)}
    run("spkver", "recipe", "--copy", "my recipes", cwd=tmp_path, env=inside)
    with (tmp_path / "my recipes/conf/extended_data.conf").open("a") as conf:
        conf.write("--systems=artic\n")
    run(tmp_path / "my recipes/recipes/extended_data/run.sh", task, "my exp", cwd=tmp_path, env=inside)
    assert list(results(tmp_path / "my exp")) == ["artic"]
    assert (installed / "spkver/recipes/demo/run.sh").is_file()


def test_every_labelled_setting_in_conf_reaches_a_step(task, tmp_path):
    systems = "--systems=best,ivector,prosody-align0.1,artic-align0.1,word1@refined-align0.1,upsk-root,umpsk-joined"
    systems += ",anchor,gsv@wide_mel,gsv@wide_linear,gsv@wide_short,prosody-eigalign0.1,word1@refined-eigalign0.1"
    names = ("systems", "tuned", "extended_data")
    again = [f"--config={ROOT}/conf/{name}.conf" for name in names]  # as a user's, they are warned about
    result = run("spkver", "recipe", "extended_data", "--dry-run", systems, *again, task, tmp_path / "exp")
    assert "matches none" not in result.stderr
    assert "--scale=linear" in result.stdout


def test_the_tuned_system_and_the_anchor_models_tell_voices_apart(tmp_path):
    # The shared corpus has too few speakers for a cohort, and for an EER that one voice does not decide.
    run("spkver", "prepare", "synthetic", tmp_path / "corpus")
    run(
        "spkver",
        "recipe",
        "one_conversation",
        "--train-ubm.components=32",
        "--train-ivector.dim=20",
        "--systems=best,anchor,gmm",
        tmp_path / "corpus/one_conversation",
        tmp_path / "exp",
    )
    found = {name: float(row["eer"]) for name, row in results(tmp_path / "exp").items()}
    assert found["best"] < min(5, found["gmm"])
    assert found["anchor"] < 22


def test_a_sweep_shares_its_work_and_gives_the_scores_of_plain_runs(task, tmp_path):
    words = ["spkver", "recipe", "one_conversation", *SMALL, "--systems=upsk-eigalign0.3"]
    run(*words, "--svm-c=0.01", task, tmp_path)
    plain = shutil.copy(tmp_path / "scores/upsk-eigalign0.3.txt", tmp_path / "plain.txt")
    sweeps = ["--sweep=svm-c=0.01,100", "--sweep", "align-kernel.mix=0.3,0.6", "--choose-on=split1"]
    swept = run(*words, *sweeps, task, tmp_path)
    ran = Counter(re.findall(r"s\) ([\w-]+):", swept.stderr))
    assert ran == {"align-kernel": 1, "train-svm": 4, "score": 4, "join-scores": 4, "report-sweep": 1}
    assert "Chosen by EER on split1" in swept.stdout
    point = tmp_path / "scores/upsk-eigalign0.3,svm-c=0.01,align-kernel.mix=0.3.txt"
    assert_same_scores(point, plain, 0)
    run(*words, "--sweep=map-gsv.relevance=1,2", task, tmp_path, fails="no step of these systems takes that setting")


def test_a_papers_name_runs_the_papers_formula(task, tmp_path):
    def commands(systems):
        return run("spkver", "recipe", "extended_data", "--dry-run", "--systems", systems, task, tmp_path).stdout

    papers = commands("gmm+upsk+umpsk,word2-pca9-align0.1,word2-pca9-align0.3")
    assert not re.search("--power|--t-norm|--min-size|--events=all", papers)
    assert "--correlation=target" in papers
    assert (papers.count("--method loop"), papers.count("train-psk")) == (1, 1)
    assert all(word in commands("upsk-root,word2@refined") for word in ("--power=0.5", "--min-size", "--events=all"))


def test_a_line_that_a_user_adds_runs_and_can_be_a_new_kind_of_vector(task, tmp_path):
    run("spkver", "recipe", "--copy", "mine", cwd=tmp_path)
    script = tmp_path / "mine/recipes/one_conversation/run.sh"
    added = """step 3 kept spkver copy --items "$background" "$feats" "ark,t:$exp/kept.txt"
step 3 mine spkver map-gsv --relevance 9 "${pieces[@]}" "${frames[@]}" "ark:$dir/mine/vectors.ark"
"""
    write(script, script.read_text().replace("\nfigure1=", f"\n{added}figure1="))
    run(script, *SMALL, "--systems=mine-centered-cosine", task, tmp_path / "exp")
    assert (tmp_path / "exp/kept.txt").read_text().count("[") == 32
    assert float(results(tmp_path / "exp")["mine-centered-cosine"]["eer"]) < 25


def test_embeddings_alone_make_a_task(task, tmp_path, rng):
    for name in ("wav.scp", "segments", "text"):
        (task / "data" / name).unlink()
    speakers = Task(task).utt2spk
    for name, noise in (("a", 0.3), ("b", 3)):
        centers = {speaker: 5 + rng.normal(size=20) for speaker in sorted(set(speakers.values()))}
        rows = [centers[speaker] + rng.normal(0, noise, 20) for speaker in speakers.values()]
        np.savez(tmp_path / name, keys=list(speakers), vectors=rows)
    sets = [f"--embeddings={tmp_path}/a.npz", f"--embeddings-noisy={tmp_path}/b.npz"]
    run("spkver", "recipe", "one_conversation", *sets, task, tmp_path / "exp")
    found = {name: float(row["eer"]) for name, row in results(tmp_path / "exp").items()}
    assert list(found) == ["embedding", "embedding@noisy"]
    assert found["embedding"] < 1 < 20 < found["embedding@noisy"]
