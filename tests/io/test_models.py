from pathlib import Path

import numpy as np
import pytest

from spkver.errors import InputError
from spkver.io import models
from spkver.io.models import Model, write_model
from tests.support import damaged, write


def test_a_model_is_plain_numpy_and_damage_never_passes(spkver, rng):
    weights = np.asfortranarray(rng.random((5, 3)))
    write_model(Path("m"), "kind", {"a/b": weights}, settings={"c": 1}, input={})
    np.testing.assert_array_equal(np.load("m", allow_pickle=False)["a/b"], weights)
    for _ in range(500):
        try:
            np.testing.assert_array_equal(Model(write("bad", damaged(Path("m").read_bytes(), rng)))["a/b"], weights)
        except InputError as error:
            assert str(error).startswith("bad: ")


def test_a_later_format_and_another_kind_are_refused(spkver, monkeypatch):
    write_model(Path("m"), "plda", {}, settings={}, input={})
    with pytest.raises(InputError, match="kind 'plda', where 'ubm' is due"):
        Model(Path("m"), "ubm")
    monkeypatch.setattr(models, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="has format 2"):
        Model(Path("m"))


def test_another_front_end_or_dimension_is_refused_by_name(spkver, acoustic, task):
    write("one", (task / "background").read_text().split()[0])
    for option, message in (("--low-freq=100", "low_freq=300"), ("--num-ceps=12", "num_ceps=12, dim=24")):
        spkver("extract-mfcc", option, "--items=one", task / "data", "ark,scp:f.ark,f.scp")
        spkver("select-components", acoustic / "ubm.mdl", "scp:f.scp", "ark:top.ark", fails=message)
    spkver(
        "select-components",
        acoustic / "ubm.mdl",
        "ark:cat f.ark |",
        "ark:top.ark",
        fails="dim=32, but cat f.ark | has dim=24",
    )
