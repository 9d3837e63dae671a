import random

import pytest

from spkver.errors import InputError
from spkver.system.names import BACK_ENDS, KINDS, MAPS, NORMS, Catalog, SystemName

DEFINITIONS = {
    "ivector": "ivector@wide-centered-plda",
    "embedding": "embedding-centered-cosine",
    "pair": "gsv-nap-tnorm+ivector",
}
CATALOG = Catalog(DEFINITIONS, {"gmm": "gmm-atnorm"}, lambda _: ["wide", "fine"])


@pytest.mark.parametrize(
    ("name", "chains"),
    [
        ("embedding-asnorm", ["embedding-centered-cosine-asnorm"]),
        ("embedding@fine", ["embedding@fine-centered-cosine"]),
        ("ivector-tnorm", ["ivector@wide-centered-plda-tnorm"]),
        ("ivector-svm-tnorm", ["ivector-tnorm"]),
        ("pair-znorm", ["gsv-nap-znorm", "ivector@wide-centered-plda-znorm"]),
        ("gmm", ["gmm"]),
        ("gmm+pair", ["gmm-atnorm", "gsv-nap-tnorm", "ivector@wide-centered-plda"]),
    ],
)
def test_what_a_name_stands_for(name, chains):
    assert list(map(str, CATALOG.members(name).values())) == chains


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("prosody@fien", "prosody@fine"),
        ("gsv-npa", "gsv-nap"),
        ("tpsk4000", "tupsk4000"),
        ("piar", "pair"),
        ("GMM", "gmm"),
        ("word1-pca200-aling0.5", "word1-pca200-align0.5"),
    ],
)
def test_a_mistyped_name_gets_the_nearest_right_one(typed, meant):
    with pytest.raises(InputError, match=f"did you mean '{meant}'"):
        CATALOG.members(typed)


def test_any_string_of_parts_is_refused_or_reads_back_the_same():
    rng, accepted = random.Random(0), 0
    for _ in range(3000):
        parts = [rng.choice([*KINDS, ""]) + rng.choice(["", "", "@fine", "@"])]
        name = "-".join(parts + rng.choices([*MAPS, *BACK_ENDS, *NORMS, "", "align7", "x.y"], k=rng.randrange(4)))
        try:
            parsed = SystemName.parse(name)
        except InputError as error:
            assert f"'{name}'" in str(error)
        else:
            accepted += 1
            assert str(parsed) == name.replace("-svm", "")
            assert "None" not in parsed.described()
    assert accepted > 300
