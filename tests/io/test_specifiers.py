from pathlib import Path

import pytest

from spkver.errors import InputError
from spkver.io.specifiers import Location, ReadSpec, WriteSpec


def test_kaldi_forms():
    assert ReadSpec.parse("ark,s,cs:gunzip -c a:b.gz |") == ReadSpec("gunzip -c a:b.gz |")
    assert ReadSpec.parse("scp:-") == ReadSpec("-", is_scp=True)
    assert WriteSpec.parse("ark,t,scp:x,y/a.ark,x,y/a.scp") == WriteSpec("x,y/a.ark", Path("x,y/a.scp"), text=True)


@pytest.mark.parametrize("text", ["feats.ark", "ark:", "ark,x:a", "ark,p:a", "scp,ark:a,b", "ark,scp:-,a.scp"])
def test_bad_forms_are_named(text):
    for kind in (ReadSpec, WriteSpec):
        with pytest.raises(InputError, match=text):
            kind.parse(text)


def test_locations_round_trip(rng):
    for _ in range(300):
        name = "".join(rng.choice(list("ab /.:é"), 5)) + ".ark"
        offset, (first, last) = int(rng.integers(10**12)), sorted(map(int, rng.integers(0, 999, 2)))
        assert Location.parse(f"{name}:{offset}[:,{first}:{last}]") == Location(name, offset, (None, (first, last)))


def test_any_text_parses_or_gives_a_message(rng):
    pieces = ["ark", "scp", ",", ":", "t", "-", "|", " ", "a", "[", "]", "3", "\0", "\n"]
    outcomes = set()
    for _ in range(5000):
        text = "".join(rng.choice(pieces, rng.integers(0, 8)))
        for kind in (ReadSpec, WriteSpec, Location):
            try:
                outcomes.add(type(kind.parse(text)))
            except InputError:
                outcomes.add(InputError)
    assert outcomes == {ReadSpec, WriteSpec, Location, InputError}
