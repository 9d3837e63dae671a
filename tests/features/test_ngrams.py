from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from spkver.features import ngrams
from spkver.features.ngrams import Vocabulary, count_ngrams
from spkver.features.words import tokenize
from spkver.io.archives import write_archive
from tests.support import read_all, write


@pytest.mark.parametrize("weighting", ["count", "sqrt", "tfllr"])
def test_the_kernel_is_that_of_literal_counts(weighting, rng, monkeypatch):
    monkeypatch.setattr(ngrams, "MERGE_AT", 10)
    sequences, orders = [rng.integers(-1, 5, 80) for _ in range(8)], [1, 3]
    grams = [[tuple(s[i : i + n]) for n in orders for i in range(len(s) - n + 1)] for s in sequences]
    counts = [Counter(gram for gram in own if -1 not in gram) for own in grams]
    known = {gram: count for gram, count in sum(counts[:5], Counter()).items() if count >= 3}
    literal = np.array([[own[gram] for gram in known] for own in counts], float)
    literal = {"count": literal, "sqrt": np.sqrt(literal), "tfllr": literal / np.sqrt(list(known.values()))}[weighting]
    literal /= np.linalg.norm(literal, axis=1, keepdims=True)
    vocabulary, ours = Vocabulary.learn((count_ngrams(s, orders) for s in sequences[:5]), 3), np.zeros_like(literal)
    for row, sequence in zip(ours, sequences, strict=True):
        dimensions, values = vocabulary.vector(count_ngrams(sequence, orders), weighting)
        row[dimensions] = values
    np.testing.assert_allclose(ours @ ours.T, literal @ literal.T, atol=1e-6)


def test_isip_markup():
    text = "[silence] h[ow]- -[an]y [laughter-yes] [bidness/business] {yuppiedom} them_1 <b_aside> uh-huh [noise]"
    assert tokenize(text, events="none") == ["h-", "-y", "yes", "business", "yuppiedom", "them", "uh-huh"]
    assert tokenize("[silence] [laughter-yes] [NOISE].", events="all") == ["[silence]", "[laughter]", "yes", "[noise]"]
    assert tokenize("[silence] [noise]", events="sounds") == ["[noise]"]


def test_case_and_punctuation_make_no_difference():
    assert tokenize("\u201cWell,I DON\u2019T -- know\u2014'Émile'...\u201d", "none") == tokenize(
        "well i don't know émile", "none"
    )


def test_the_vocabulary_is_the_backgrounds_and_no_words_is_a_zero_vector(spkver):
    write("text", "a one two two\nb two three\ntest two secret secret secret\nmute\n")
    options = ["--background", write("background", "a\nb\n"), "--vocabulary=words", "text", "ark:out.ark"]
    assert "'mute' has no n-gram" in spkver("lexical-ngrams", "--min-count=2", *options).stderr
    assert Path("words").read_text() == "0 3 two\n"
    assert {key: record.values.tolist() for key, record in read_all("ark:out.ark").items()} == {
        "a": [1],
        "b": [1],
        "test": [1],
        "mute": [],
    }
    spkver("lexical-ngrams", *options, fails="lower --min-count")


def test_a_saved_quantiser_and_vocabulary_give_the_same_vectors_and_anothers_are_refused(spkver, rng):
    segments = {
        f"i{n}": np.column_stack([rng.random((60, 2)), rng.random(60) < 0.7, rng.normal(size=(60, 4))])
        for n in range(8)
    }
    write_archive("ark:segments", segments.items())
    for name, items in (("a", "i0\ni1\ni2\n"), ("b", "i3\ni4\ni5\n")):
        learn = ["--background", write(name, items), "--write-model"]
        spkver("quantize-prosody", *learn, f"{name}.quantizer", "ark:segments", f"ark:{name}.symbols")
        spkver("count-ngrams", *learn, f"{name}.vocabulary", f"ark:{name}.symbols", f"ark:{name}.vectors")
    spkver("quantize-prosody", "--model=a.quantizer", "ark:segments", "ark:symbols")
    spkver("count-ngrams", "--model=a.vocabulary", "ark:symbols", "ark:vectors")
    assert Path("vectors").read_bytes() == Path("a.vectors").read_bytes()
    spkver("count-ngrams", "--model=a.vocabulary", "ark:b.symbols", "ark:x", fails="is for quantizer=")
    spkver("train-svm", "--background=a", "ark:a.vectors", write("enroll", "m i6\n"), "svm")
    spkver("score", "svm", "ark:b.vectors", write("trials", "m i7\n"), "scores", fails="is for quantizer=")
