import numpy as np
import pytest

from spkver.errors import InputError
from spkver.io import tables
from spkver.io.key_index import KeyIndex
from spkver.io.lists import read_enroll, read_ids, read_utt2spk
from spkver.io.matching import match_names
from spkver.io.options import read_options
from spkver.io.trials import Column, Scores, Trials, scores_of
from tests.support import write

pytestmark = pytest.mark.usefixtures("spkver")

ROWS = [("m1", "x", 0.71, True), ("m1", "y", -2.0, False), ("m2", "x", 0.5, False)]
TRIALS = "m2 x nontarget\nm1 x target\nm1 y nontarget\n"
SRE_KEY = (
    "modelid\tsegmentid\tside\ttargettype\tgender\tsource type\n"
    "m1\tseg\ta\ttarget\tfemale\tpublic phone\n"
    "m1\tseg\tB\tnontarget\tfemale\t\n"
    "m2\tseg\tb\ttarget\t\tvoip\n"
)


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("", "{m} {i} {s} {label}"),
        ("", "{m} {i} {label} {s}"),
        ("", "{bit} {m} {i} {s}"),
        ("", "{m} {i} {s} {bit}"),
        ("", "{s} {m} {i}"),
        ("", "{s} {m}.wav test/{i}.wav"),
        ("", "{m};{i};{comma}"),
        ("Scores of Monday,,,\n\nLLR,Speaker,Model,Test file\n", "{s},9,{m},{i}"),
        ("# from R\n" + '"model" "item" "score"\n', '"{m}" "{i}" {s}'),
    ],
)
def test_every_form_of_score_list(header, line):
    lines = (
        line.format(m=m, i=i, s=s, comma=str(s).replace(".", ","), label="target" if t else "nontarget", bit=int(t))
        for m, i, s, t in ROWS
    )
    path = write("scores", header + "\n".join(lines))
    assert Scores(path).of(Trials(write("trials", TRIALS))).tolist() == [0.5, 0.71, -2]
    if "label" in line or "bit" in line:
        scores = Scores(path)
        assert scores.of(own := scores.as_trials()).tolist() == [0.71, -2, 0.5]
        assert own.labels.tolist() == Trials(path).labels.tolist() == [True, False, False]
    else:
        assert Scores(path).labels is None


@pytest.mark.parametrize("text", ["0.5 11 22\n-1.5 11 23\n", "11 22 0.5\n11 23 -1.5\n"])
def test_numeric_ids_are_not_taken_for_scores(text):
    scores = Scores(write("scores", text))
    assert (scores.models.names, scores.values.tolist()) == (["11"], [0.5, -1.5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m1 x 1 target\nm1 y 2.5 target\nm2 x 3 imp\n", "1 label.* disagree with trials, first 'm1 y' at scores:2"),
        ("m1 x 1\nm1 y 2\nm2 x 3\nm1 y 4\n", "1 trial.* repeated, first 'm1 y' at scores:4"),
        ("m1 x 1\nm1 y nan\nm2 x inf\n", "2 score.* NaN or infinite, first 'm1 y' at scores:2"),
        ("m1 x 1\nm1 y 2\n", "1 trial.* no score, first 'm2 x' at trials:1"),
        ("m1 x 0.5\nm1 y 1,234\nm2 x 3\n", "scores:2: '1,234' is not a score"),
        ("model,item,score\nm1,x,1\nm1,y,\nm2,x,3\n", "scores:3: '.' is not a score"),
        ("m1 a/x.wav 1\nm1 y 2\nm2 b/x.wav 3\n", "'x' could be '[ab]/x.wav' or"),
        ("", "3 trial.* no score"),
    ],
)
def test_bad_score_lists(text, message):
    with pytest.raises(InputError, match=message):
        Scores(write("scores", text)).of(Trials(write("trials", TRIALS)))


@pytest.mark.parametrize("delimiter", [" ", "\t", ","])
def test_lists_too_large_to_hold_match_as_a_dict_does(delimiter, rng, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_BYTES", 300)
    monkeypatch.setattr(tables, "HELD_BYTES", 0)
    truth = {(f"m{m}", f"{'é' * (i == 7)}item{i}"): round(rng.normal(), 3) for m in range(15) for i in range(20)}
    pairs = [*truth]

    def table(name, heading, rows, value):
        lines = [("model", "item", heading), *((*pairs[row], str(value(pairs[row]))) for row in rows)]
        return write(name, "".join(delimiter.join(line) + "\r\n" for line in lines))

    splits = [
        Trials(table(name, "label", rows, lambda _: 1)) for name, rows in (("a", range(99)), ("b", range(90, 280)))
    ]
    in_order_at_first = [*range(100), *rng.permutation(range(100, 200))]
    lists = [
        Scores(table("first", "score", in_order_at_first, truth.get)),
        Scores(table("second", "score", range(150, 300), lambda pair: 9 if pairs.index(pair) < 200 else truth[pair])),
    ]
    assert scores_of(splits, lists).tolist() == [truth[pairs[row]] for row in [*range(99), *range(90, 280)]]
    assert splits[1].items.values() == [item for _, item in pairs[90:280]]
    assert splits[1].places(np.array([0, 150])) == ["b:2", "b:152"]
    assert splits[1].describe(150) == "'m12 item0' at b:152"


def test_sides_are_two_trials_and_further_columns_are_conditions(spkver):
    trials = Trials(write("key.tsv", SRE_KEY))
    assert trials.items.values() == ["seg:a", "seg:b", "seg:b"]
    assert {name: column.values() for name, column in trials.conditions.items() if name != "side"} == {
        "gender": ["female", "female", "?"],
        "source_type": ["public_phone", "?", "voip"],
    }
    for text in (
        "modelid\tsegmentid\tside\tLLR\nm1\tseg\tb\t-1\nm1\tseg\ta\t2\nm2\tseg\tb\t3\n",
        "m1 seg b -1\nm1 seg a 2\nm2 seg b 3\n",
        "m1 seg_B -1\nm1 seg_A 2\nm2 seg_B 3\n",
    ):
        assert Scores(write("scores", text)).of(trials).tolist() == [2, -1, 3]
    assert '"eer": 0.0' in spkver("eer", "--json", "scores", "key.tsv").stdout
    with pytest.raises(InputError, match="'seg:a' and 'seg:b' would both be 'seg'"):
        Scores(write("scores", "m1 seg 1\nm2 seg 2\n")).of(trials)
    with pytest.raises(InputError, match=r"key\.tsv:2: the side is '1', not a or b"):
        Trials(write("key.tsv", SRE_KEY.replace("\ta\t", "\t1\t")))


def test_a_first_trial_is_not_taken_for_a_header():
    assert len(Trials(write("trials", "utt1 utt2 target\nutt1 utt3 nontarget\n"))) == 2
    assert read_enroll(write("enroll", "spk1 utt1\n")) == {"spk1": ["utt1"]}


def test_columns_after_the_label_need_no_header():
    trials = Trials(write("trials", "m x target f\nm y imp m\n"))
    assert (trials.labels.tolist(), trials.conditions["column4"].values()) == ([True, False], ["f", "m"])


@pytest.mark.parametrize(
    ("name", "known", "meant"),
    [
        ("test/utt7.wav", ["utt7", "utt8"], "utt7"),
        ("test\\utt7.WAV", ["utt7.flac"], "utt7.flac"),
        ("spk1-enroll", ["enroll/spk1-enroll.wav", "enroll/spk1-enroll.wav#piece1"], "enroll/spk1-enroll.wav"),
        ("id1/video/00001.wav", ["id1-video-00001", "00001"], "id1-video-00001"),
        ("id1/video/00001.wav", ["id2/other/00001.wav"], "id1/video/00001.wav"),
        ("utt.1", ["utt"], "utt.1"),
        ("sw2001:b", ["sw2001A", "sw2001B", "sw2001"], "sw2001B"),
        ("seg.sph:b", ["seg"], "seg"),
        ("seg:b", ["seg:a", "seg-a"], "seg:b"),
    ],
)
def test_names_match_only_what_they_can_mean(name, known, meant):
    assert match_names([name], set(known), "list") == [meant]


def test_two_files_are_never_one_item():
    with pytest.raises(InputError, match=r"list: 'dev/a.wav' and 'test/a.wav' would both be 'a'"):
        match_names(["dev/a.wav", "test/a.wav"], {"a"}, "list")


@pytest.mark.parametrize("delimiter", [" ", "\t", ",", ";"])
def test_an_enrolment_table_has_a_row_for_each_segment(delimiter):
    text = "modelid segmentid side\nm2 y a\nm1 x B\nm1 w a\n".replace(" ", delimiter)
    assert read_enroll(write("enroll", text)) == {"m1": ["w:a", "x:b"], "m2": ["y:a"]}
    assert read_enroll(write("enroll", "segment model\nx m\nw m\n".replace(" ", delimiter))) == {"m": ["w", "x"]}
    assert read_utt2spk(write("utt2spk", "y s\nx t\n".replace(" ", delimiter))) == {"x": "t", "y": "s"}


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_enroll, "m a\nm b\n", "list:2: 'm' is repeated from line 1"),
        (read_enroll, "model item\nm a\nm a\n", "list:2: model 'm' names 'a' twice"),
        (read_enroll, "model,item,side\nm,,a\n", "list:2: expected 'model item side'"),
        (read_utt2spk, "a\ns b t\n", "list:1: expected 'item speaker'"),
        (read_utt2spk, "a s\na t\n", "list:2: 'a' is repeated"),
        (read_ids, "a\nb c\n", "list:2: expected 'item'"),
        (read_ids, "a\nb\na\n", "list:3: 'a' is repeated"),
    ],
)
def test_bad_keyed_lists(read, text, message):
    with pytest.raises(InputError, match=message):
        read(write("list", text))


def test_commas_in_ids_and_hashes_in_quotes_stay():
    assert read_ids(write("list", "a,2\na,1\n")) == ["a,1", "a,2"]
    assert read_utt2spk(write("list", "a,1 s\na,2 s\n")) == {"a,1": "s", "a,2": "s"}
    assert read_ids(write("list", '"a"\nb\nc\n')) == ['"a"', "b", "c"]
    assert read_options(write("conf", "--title='take #2' # why\n"))[0].value == "take #2"


def test_columns_agree_with_plain_lists(rng):
    first, second = (rng.choice(list("abcdé"), size).tolist() for size in (30, 4))
    column = Column.joined([Column.of(first), Column.of(second)])
    assert column.values() == first + second
    assert column.take(slice(30, None)).names == sorted(set(second))
    assert column.renamed([name.isascii() * "x" for name in column.names]).values() == [
        value.isascii() * "x" for value in first + second
    ]
    assert all((np.array(column.values())[rows] == name).all() for name, rows in column.rows_of.items())


@pytest.mark.parametrize("size", [1, 2, 300])
def test_keys_that_differ_only_in_their_lowest_bits_are_told_apart(size, rng):
    highs = np.append(rng.integers(0, 2**64, 40, np.uint64) >> 4 << 4, np.array([0, 2**64 - 16], np.uint64))
    sought = rng.permutation((highs[:, None] + np.arange(16, dtype=np.uint64)).ravel())
    rows = rng.permutation(len(sought))[:size]
    found, places = KeyIndex(sought[rows]).find(sought)
    assert dict(zip(places.tolist(), found.tolist(), strict=True)) == dict(enumerate(rows.tolist()))
