import csv
import re
import sys
import zipfile

import numpy as np
import soundfile

from spkver.io.archives import write_archive
from spkver.io.task import Task
from tests.support import ENVIRONMENT, ROOT, SMALL, run, write


def results(exp):
    return {
        row["system"]: row for row in csv.DictReader((exp / "results.tsv").read_text().splitlines(), delimiter="\t")
    }


def test_the_demo_prints_the_papers_tables_and_beats_chance(tmp_path):
    printed = run("spkver", "recipe", "demo", cwd=tmp_path).stdout
    assert len(re.findall(r"^Table \d", printed, re.MULTILINE)) == 6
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
    soundfile.write(tmp_path / "silent.wav", np.zeros(8000), 8000)
    write(task / "data/wav.scp", f"silent {tmp_path}/silent.wav\n" + (task / "data/wav.scp").read_text())
    write(
        task / "data/segments",
        "".join(f"{key} {'silent 0 1' if key in emptied else rest}\n" for key, rest in segments.items()),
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
    assert all(float(row["eer"]) < 45 and int(row["trials"]) == len(lists.labels) for row in found.values())
    assert float(found["embedding"]["eer"]) < 2


def test_text_alone_with_own_backgrounds_and_no_labels(task, tmp_path):
    (task / "data/wav.scp").unlink()
    write(task / "split2/background", "".join((task / "background").read_text().splitlines(True)[4:]))
    for split in ("split1", "split2"):
        write(task / split / "trials", re.sub(r" \w*target", "", (task / split / "trials").read_text()))
    printed = run(
        "spkver", "recipe", "extended_data", "--systems=prosody,word1+word2+artic", task, tmp_path / "exp"
    ).stdout
    assert "Left out for lack of audio, text or --embeddings: prosody, part of" in printed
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
    systems = "--systems=best,ivector,prosody-align0.1,artic-align0.1,word1-align0.1"
    names = ("systems", "tuned", "extended_data")
    again = [f"--config={ROOT}/conf/{name}.conf" for name in names]  # as a user's, they are warned about
    result = run("spkver", "recipe", "extended_data", "--dry-run", systems, *again, task, tmp_path / "exp")
    assert "matches none" not in result.stderr
    assert "--scale=linear" in result.stdout
