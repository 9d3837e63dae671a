import json

import numpy as np
import pytest

from spkver.evaluation.conditions import MOST_LEVELS, levels_of_numbers, levels_of_words
from spkver.io.trials import Column
from tests.support import write

# Rising scores 0 to 9. The best cut at any of the costs below misses one target of four, and accepts no nontarget.
LABELS = "imp imp imp imp tgt imp imp tgt tgt tgt".split()  # noqa: SIM905


@pytest.fixture
def measured(spkver):
    write("scores", "".join(f"m t{n} {n}\n" for n in range(10)))
    write("trials", "".join(f"m t{n} {label}\n" for n, label in enumerate(LABELS)))
    return lambda *words, files=("scores", "trials"): json.loads(spkver("eer", "--json", *words, *files).stdout)


def points_of(figures):
    return [(point["p_target"], point["c_miss"], point["c_fa"]) for point in figures["operating_points"]]


def test_costs_are_given_raw_and_normalised(measured):
    found = measured()
    assert (found["min_dcf"], found["min_dcf_normalized"]) == pytest.approx((0.025, 0.25))
    assert (found["act_dcf"], found["act_dcf_normalized"]) == pytest.approx((0.495, 4.95))
    assert found["false_alarm_rates"][0]["threshold"] == 6.5
    assert measured("--false-alarm-rate=0.34")["false_alarm_rates"][0]["threshold"] == 3.5


@pytest.mark.parametrize(
    ("words", "points"),
    [
        ("--p-target 0.01 --p-target 0.05", [(0.01, 10, 1), (0.05, 10, 1)]),
        ("--p-target 0.01,0.05 --c-miss 1", [(0.01, 1, 1), (0.05, 1, 1)]),
        ("--p-target 0.01,0.05 --c-miss 10,1", [(0.01, 10, 1), (0.05, 1, 1)]),
        ("--c-fa 2", [(0.01, 10, 2)]),
        ("--operating-point VoxSRC --operating-point sre10,sre08", [(0.05, 1, 1), (0.001, 1, 1), (0.01, 10, 1)]),
        ("--operating-point sre16", [(0.01, 1, 1), (0.005, 1, 1)]),
    ],
)
def test_every_operating_point_that_is_asked_for_is_measured(words, points, measured):
    found = measured(*words.split())
    assert points_of(found) == points
    assert found["min_dcf"] == pytest.approx(points[0][0] * points[0][1] / 4)
    assert [point["min_dcf_normalized"] for point in found["operating_points"]] == pytest.approx([0.25] * len(points))


def test_the_command_line_replaces_a_config_files_points(measured):
    write("options", "--p-target=0.02\n--p-target=0.03\n--c-miss=1\n")
    assert points_of(measured("--config=options")) == [(0.02, 1, 1), (0.03, 1, 1)]
    assert points_of(measured("--config=options", "--p-target=0.05")) == [(0.05, 1, 1)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--p-target=.1,.2,.3 --c-miss=1,2 scores trials", "have 3, 2 and 0 values"),
        ("--operating-point=sre99 scores trials", "voxsrc"),
        ("--false-alarm-rate=1 scores trials", "0<x<1"),
        ("scores", "these scores have no labels"),
        ("scores scores trials", "is named twice"),
        ("--quality=trials scores trials", "trials:2: 'm' is repeated"),
    ],
)
def test_what_cannot_be_measured_is_refused(words, message, spkver, measured):
    assert spkver("eer", *words.split(), fails=message).stdout == ""


def test_labelled_scores_need_no_trial_list(spkver, measured):
    write("labelled", "".join(f"m t{n} {n} {label}\n" for n, label in enumerate(LABELS)))
    alone = measured(files=["labelled"])
    assert alone == measured(files=["labelled", "trials"]) == measured() | {"system": "labelled"}
    both = spkver("eer", "--json", "scores", "labelled").stdout.splitlines()
    assert [json.loads(line)["eer"] for line in both] == [alone["eer"]] * 2


def test_conditions_come_from_columns_files_and_quality(spkver, measured):
    write("trials", "model item label mic\n" + "".join(f"m t{n} {x} {'ab'[n > 4]}\n" for n, x in enumerate(LABELS)))
    write("utt2lang", "t0 en\nt1 en\nt4 fr\nt5 fr\n")
    write("quality", "".join(f"t{n} {10 * n} 20\n" for n in range(10)))
    found = {(c["condition"], c["level"]): c for c in measured("--by=utt2lang", "--quality=quality")["conditions"]}
    assert [found["mic", level]["eer"] for level in "ab"] == [0, 0]
    assert [found["utt2lang", level]["eer"] for level in ("en", "fr", "?")] == [None, 100, 0]
    assert found["mic", "a"]["miss_percent"] == 100
    assert sum(level["trials"] for (name, _), level in found.items() if name == "test speech in seconds") == 10
    assert "P_target 0.01, C_miss 10, C_fa 1. Misses" in spkver("eer", "scores", "trials").stdout


def test_levels_share_out_every_trial_once(rng):
    for _ in range(60):
        values = (rng.normal(size=200) * 10.0 ** rng.integers(-3, 5)).round(rng.integers(6))
        values[: rng.choice([0, 5, 200])] = np.nan
        words = Column.of([f"{rng.choice(['', 'x'])}{value}" for value in values])
        for levels in (levels_of_numbers(values), levels_of_words(words.names, words.index)):
            assert sorted(np.concatenate(list(levels.values()))) == list(range(200))
            assert len(levels) <= MOST_LEVELS


def test_a_range_holds_the_values_that_its_name_says():
    levels = levels_of_numbers(np.arange(41.0))
    assert {name: (rows.min(), rows.max()) for name, rows in levels.items()} == {
        "under 10": (0, 9),
        "10 to 20": (10, 19),
        "20 to 30": (20, 29),
        "30 and over": (30, 40),
    }
