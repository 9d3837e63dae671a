import csv
import json
import re
from pathlib import Path

import pytest

from spkver.io.task import Task
from tests.support import write


@pytest.fixture
def systems(task, rng):
    lists, noise = Task(task), rng.normal(size=(2, len(Task(task).labels)))
    names = [task.parent / "=good<script>$x$.txt", task.parent / "poor.txt"]
    for name, own, distance in zip(names, noise, (3, 0.5), strict=True):
        lists.write_scores(name, own + distance * lists.labels)
    return names


def test_the_report_agrees_with_eer_and_keeps_names_as_text(spkver, task, systems):
    spkver("report", "--det=out/det.pdf", task, *systems, "out")
    good, poor = csv.DictReader(Path("out/results.tsv").read_text().splitlines(), delimiter="\t")
    assert good["system"] == "'=good<script>$x$"
    assert float(poor["eer_low"]) < float(poor["eer"]) < float(poor["eer_high"])
    measured = json.loads(spkver("eer", "--json", systems[1], task / "split2/trials").stdout)
    assert float(poor["eer_split2"]) == pytest.approx(measured["eer"], abs=1e-3)
    assert {"eer_female", "eer_male", "cllr"} <= poor.keys()
    page = Path("out/report.html").read_text()
    assert "<script" not in page
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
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
