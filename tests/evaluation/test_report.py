import csv
import json
import re
import shutil
from itertools import compress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from spkver.evaluation.metrics import Costs
from spkver.evaluation.paper_tables import paper_tables, refined_name
from spkver.io.task import Task
from spkver.scoring.evidence import NO_EVIDENCE
from tests.support import write


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines(), delimiter="\t"))


@pytest.fixture
def systems(task, rng):
    lists, noise = Task(task), rng.normal(size=(2, len(Task(task).labels)))
    names = [task.parent / "=good<script>$x$.txt", task.parent / "poor.txt"]
    for name, own, distance in zip(names, noise, (3, 0.5), strict=True):
        lists.write_scores(name, own + distance * lists.labels)
    return names


def test_the_report_agrees_with_eer_and_keeps_names_as_text(spkver, task, systems):
    spkver("report", "--det=out/det.pdf", task, *systems, "out")
    good, poor = rows_of("out/results.tsv")
    assert good["system"] == "'=good<script>$x$"
    assert float(poor["eer_low"]) < float(poor["eer"]) < float(poor["eer_high"])
    measured = json.loads(spkver("eer", "--json", systems[1], task / "split2/trials").stdout)
    assert float(poor["eer_split2"]) == pytest.approx(measured["eer"], abs=1e-3)
    assert {"eer_female", "eer_male", "cllr"} <= poor.keys()
    page = Path("out/report.html").read_text()
    assert "<script" not in page
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert "This section is about =good" in page
    spkver("report", "--explain=poor", task, *systems, "other")
    assert "This section is about poor" in Path("other/report.html").read_text()
    assert Path("out/det.pdf").read_bytes().startswith(b"%PDF")


def test_a_paired_comparison_tells_a_real_difference_from_none(spkver, task, systems):
    assert json.loads(spkver("compare", "--json", task, *systems).stdout)["eer"]["high"] < 0
    twin = write("twin.txt", systems[1].read_text())
    assert json.loads(spkver("compare", "--json", task, twin, systems[1]).stdout)["eer"] == {
        "difference": 0,
        "low": 0,
        "high": 0,
        "p": 1,
    }


def test_a_plain_list_is_compared_as_its_task_is(spkver, task, systems):
    shutil.rmtree(task / "split2")
    by_task = json.loads(spkver("compare", "--json", task, *systems).stdout)
    for options in ([], ["--utt2spk", task / "data/utt2spk"]):
        run = spkver("compare", "--json", *options, task / "split1/trials", *systems)
        by_list = json.loads(run.stdout)
        assert by_list["eer"]["difference"] == by_task["eer"]["difference"]
        assert by_list["eer"]["high"] == pytest.approx(by_task["eer"]["high"], abs=4)
        assert f"{len(set(Task(task).model_speakers))} target speakers" in run.stderr


def test_the_report_says_why_a_system_failed(spkver, task):
    lists = Task(task)
    items = [item for split in lists.splits for item in split.trials.items.values()]
    worst, silent = list(dict.fromkeys(compress(items, lists.labels)))[:2]
    scores = np.where(lists.labels & (np.array(items) == worst), -77.125, 4.0 * lists.labels)
    lists.write_scores(Path("own.txt"), np.where(np.array(items) == silent, NO_EVIDENCE, scores))
    write("quality", "".join(f"{item} {1.7 if item == worst else 9} 12.3\n" for item in lists.utt2spk))
    write(task / "data/utt2room", f"{worst} =R&D_<1>\n")
    spkver("report", "--quality=quality", "--define=own=a=b <i>", "--operating-point=sre16", task, "own.txt", "out")
    (row,) = rows_of("out/results.tsv")
    assert (row["no_evidence"], row["p_target"], row["p_target_2"]) == (str(items.count(silent)), "0.01", "0.005")
    rooms = {level["level"]: level for level in rows_of("out/results-by-condition.tsv") if level["condition"] == "room"}
    assert (rooms["'=R&D_<1>"]["miss_percent"], rooms["'=R&D_<1>"]["trials"]) == ("100", str(items.count(worst)))
    page = " ".join(re.sub(r"<[^>]*>", " ", Path("out/report.html").read_text()).split())
    assert re.search(rf"Lowest target scores .*? {worst} \S+ -77.125 \S+ 12.3 1.7 12.3", page)
    assert f"{silent} test {items.count(silent)} " in page
    assert "own a=b &lt;i&gt;" in page
    assert "own: a=b <i>" in Path("out/results.txt").read_text()
    latex = Path("out/results.tex").read_text()
    assert r"=R\&D\_\textless{}1\textgreater{}" in latex
    assert latex.count(r"\toprule") == latex.count(r"\bottomrule") == 4


def test_a_task_without_labels_is_only_counted(spkver, task, systems):
    for path in task.glob("*/trials"):
        write(path, re.sub(r" (non)?target", "", path.read_text()))
    spkver("report", task, systems[1], "out")
    assert [(row["system"], row["labelled"]) for row in rows_of("out/results.tsv")] == [("poor", "0")]
    spkver("compare", task, *systems, fails="its trials have no labels")


def test_the_papers_tables_set_each_method_beside_the_paper():
    def tables(*names):
        results = {name: SimpleNamespace(figures={"eer": n, "min_dcf": n / 100}) for n, name in enumerate(names, 1)}
        return [[list(row) for row in table.rows] for table in paper_tables(results, Costs())]

    assert tables("gmm", "gsv") == []
    assert tables("gmm", "upsk", "gmm+upsk")[0][2] == ["gmm+upsk", "6.13", "3.00", "0.0300"]
    ((*_, fusion),) = tables("gmm", "upsk", "gmm+upsk", "gmm-atnorm+upsk-root")
    assert fusion == ["gmm+upsk", "6.13", "3.00", "0.0300", "4.00", "0.0400"]
    assert tables("word2", "word2-pca200-align0.1", "word2@refined", "word2@refined-pca200-eigalign0.3") == [
        [
            ["word2-pca200", "paper", "9.85", "9.56", "9.02", "8.89"],
            ["", "its method", "1.00", "2.00", "-", "-"],
            ["", "refined", "3.00", "-", "4.00", "-"],
        ]
    ]
    assert refined_name("gmm+umpsk+tupsk8000") == "gmm-atnorm+umpsk-root+tupsk8000-root"


def test_a_sweep_chooses_on_one_split_and_reports_the_other(spkver, task, rng):
    lists, files = Task(task), []
    noise = rng.normal(size=len(lists.labels))
    for value, distances in {"128": (0.5, 9), "16": (9, 0.5), "a%2Cb": (1, 1)}.items():
        files.append(Path(f"gmm,size={value},mix=0.3.txt"))
        lists.write_scores(files[-1], noise + lists.labels * np.array(distances)[lists.split_index])
    spkver("report-sweep", "--choose-on=split1", task, *files, "out")
    held_out = [row for row in rows_of("out/sweep.tsv") if row["split"] == "split2"]
    assert [(row["size"], row["chosen"]) for row in held_out] == [("16", "1"), ("128", "0"), ("a,b", "0")]
    measured = json.loads(spkver("eer", "--json", files[1], task / "split2/trials").stdout)["eer"]
    assert float(held_out[0]["eer"]) == pytest.approx(measured, abs=1e-3)
    assert Path("out/sweep.txt").read_text().splitlines()[2].split()[:5] == [
        "gmm",
        "16",
        "0.3",
        "split2",
        f"{measured:.2f}",
    ]
    assert Path("out/figures/sweep.png").stat().st_size > 5000
    spkver("report-sweep", "--choose-by=min-dcf", task, *files, "pooled")
    assert {row["split"] for row in rows_of("pooled/sweep.tsv")} == {"all trials"}
    spkver("report-sweep", "--choose-on=dev", task, *files, "bad", fails="split1, split2")
    spkver("report-sweep", task, "gmm,size.txt", "bad", fails="expected a name such as")
    spkver("report-sweep", task, "gmm,a=1,b=2.txt", "gmm,b=2,a=1.txt", "bad", fails="two score files")
    assert not Path("bad").exists()
