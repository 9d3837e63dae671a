from pathlib import Path

import numpy as np
import pytest

from spkver.errors import InputError
from spkver.io import tables
from spkver.io.data_folder import read_audio_items
from spkver.io.lists import read_enroll, read_ids
from spkver.io.options import read_options
from spkver.io.trials import Scores, Trials, write_scores
from tests.support import damaged, write

pytestmark = pytest.mark.usefixtures("spkver")

ROWS = [("m1", "é,1", True), ("m1", "a;b", False), ("$(x)", "a-rather-long-item/name.wav", False)]
UNTIDY = [
    lambda text: text,
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: "\ufeff" + text,
    lambda text: text.replace(" ", "\t"),
    lambda text: "\n  " + text.replace(" ", " \u00a0 ").replace("\n", " \n\n"),
    str.rstrip,
]


def rows_of(trials):
    return list(zip(trials.models.values(), trials.items.values(), trials.labels.tolist(), strict=True))


@pytest.mark.parametrize("untidy", UNTIDY)
def test_untidy_lists_read_as_clean_ones(untidy):
    assert read_enroll(write("enroll", untidy("m2 c\nm1 é b\n"))) == {"m1": ["b", "é"], "m2": ["c"]}
    text = "".join(f"{model} {item} {'target' if label else 'nontarget'}\n" for model, item, label in ROWS)
    assert rows_of(Trials(write("trials", untidy(text)))) == ROWS
    assert [setting[:2] for setting in read_options(write("conf", untidy("# note\n--a_b=1 # why\n--c\n")))] == [
        ("a-b", "1"),
        ("c", None),
    ]


@pytest.mark.parametrize(
    ("header", "line", "labels"),
    [
        ("", "{0} {1} {2}", ("TGT", "imp")),
        ("", "{0} {1} {2}", ("1", "0")),
        ("", "{2} {0} {1}", ("1", "0")),
        ("model\titem\tlabel\n", "{0}\t{1}\t{2}", ("True", "FALSE")),
        ("Test ID,Phone,Model ID,Target type\n", '"{1}",a,{0},{2}', ("target", "nontarget")),
        (",model,item,label\n", '7,{0},"{1}",{2}', ("True", "False")),
        ("\tmodel\titem\tlabel\n", "7\t{0}\t{1}\t{2}", ("True", "False")),
        ("enroll;test;label\n", '"{0}";"{1}";{2}', ("target", "nontarget")),
    ],
)
def test_every_form_of_trial_list(header, line, labels):
    text = header + "".join(line.format(model, item, labels[not label]) + "\n" for model, item, label in ROWS)
    assert rows_of(Trials(write("trials", text))) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 a 0\n0 b 1\n", "could both be labels"),
        ("m a target\n\nm b\n", "trials:3: has 2 field"),
        ("m a target\nm b maybe\n", "trials:2: 'maybe' is not a label"),
        ("m a target\nm b imp\nm a target\n", "1 trial.* repeated, first 'm a' at trials:3"),
        ("m a target\n".encode("utf-16"), "UTF-8"),
        ("m é target\n".encode("latin-1"), "trials:1: not UTF-8"),
        ("", "holds no trials"),
        pytest.param("m " + "a" * 200_000, "trials:1: a field is over 1024 bytes", id="long"),
    ],
)
def test_bad_trial_lists(text, message):
    with pytest.raises(InputError, match=message):
        Trials(write("trials", text))


def test_numeric_ids_are_not_taken_for_labels():
    assert rows_of(Trials(write("trials", "1 a 1\n7 b 0\n"))) == [("1", "a", True), ("7", "b", False)]


def test_scores_round_trip_in_any_order_across_blocks(rng, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_BYTES", 200)
    names = sorted({"".join(rng.choice(list("ab01é-"), rng.integers(1, 30))) for _ in range(40)})
    pairs = [(model, item) for model in names for item in names]
    trials = Trials(
        write("trials", "".join(f"{pairs[row][0]} {pairs[row][1]}\n" for row in rng.permutation(len(pairs))))
    )
    values = rng.normal(size=len(trials)) * 10.0 ** rng.integers(-9, 9, len(trials))
    order = rng.permutation(len(trials))
    write_scores(Path("scores"), [(trials.models.take(order), trials.items.take(order), values[order])])
    np.testing.assert_allclose(Scores(Path("scores")).of(trials), values, rtol=1e-6)
    assert trials.places(np.array([0, 777])) == ["trials:1", "trials:778"]


@pytest.mark.parametrize(
    ("read", "name", "text"),
    [
        (
            lambda path: rows_of(Trials(path)) if Trials(path).labels is not None else None,
            "trials",
            "m1 a target\nm1 b imp\nm2 a imp\n",
        ),
        (lambda path: Trials(path).items, "trials", 'model,item,label\n"m1",a,1\nm1,b,0\n'),
        (lambda path: Scores(path).models, "scores", "m1 a 1.5\nm1 b -2e-3\n"),
        (read_enroll, "enroll", "m1 a b\nm2 c\n"),
        (read_ids, "background", "a\nb\nc\n"),
        (read_options, "conf", "--a=1\n--b='x y' # z\n"),
        (lambda path: read_audio_items(path.parent), "segments", "a r 0 1.5\nb r 1.5 -1 B\n"),
    ],
)
def test_damaged_lists_parse_or_name_the_file(read, name, text, rng):
    write("wav.scp", "r r.wav\n")
    refused = 0
    for _ in range(400):
        try:
            read(write(name, damaged(text.encode(), rng)))
        except InputError as error:
            assert name in str(error)
            refused += 1
    assert refused > 50
