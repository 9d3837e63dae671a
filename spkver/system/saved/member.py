"""One chain of a saved system: an extractor, a back end and a cohort."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from spkver.arrays import Floats, Ints, stack_rows
from spkver.io.models import Model
from spkver.scoring.normalization import normalized
from spkver.system.cutting import cut_enrolled
from spkver.system.items import Item
from spkver.system.protocols import BackEnd, Examples
from spkver.system.saved.examples import read_examples
from spkver.system.saved.extractors import Ingredients
from spkver.system.trial_scoring import Cohort
from spkver.system.vector_back_ends import Cosine, PldaBackEnd, Svm
from spkver.system.veto import Veto

FRAME_STAGES = ("score-gmm", "score-umpsk")


class Enrolled(NamedTuple):
    model: Floats  # all zero if the items were empty
    cohort_statistics: Floats  # the mean and spread of its scores against the cohort's items; 0 and 1 without Z-norm


class Member:
    def __init__(self, stage: str, given: Ingredients) -> None:
        self._stage, self._given, self._settings = stage, given, given.settings
        self._back_end = self._make_back_end()
        self._t_norm = Cohort(self._back_end, self._stored("t_norm"), top=self._settings["top"])

    def _stored(self, role: str) -> Examples:
        return read_examples(Model(self._given.files[role])) if role in self._given.files else None

    def _make_back_end(self) -> BackEnd:
        files = self._given.files
        if self._stage == "score":
            return Veto() if self._settings["veto"] else Svm()
        if self._stage == "score-pairs":
            return PldaBackEnd(files["plda"]) if "plda" in files else Cosine()
        from spkver.io.ubm import Ubm
        from spkver.system.frame_back_ends import LikelihoodRatio, Umpsk
        from spkver.system.frame_maps import umpsk_scaling

        adaptation = LikelihoodRatio(Ubm(files["ubm"]).gmm, self._settings["relevance"])
        if self._stage == "score-gmm":
            return adaptation
        scaling = umpsk_scaling(Model(files["psk"]), self._settings["joined"])
        return Umpsk(adaptation, scaling, self._settings, lambda: self._impostors)

    # What only enrolment needs is large, and is not read before then.
    @cached_property
    def _impostors(self) -> Examples:
        return self._stored("impostors")

    @cached_property
    def _trainer(self) -> BackEnd:
        if self._stage != "score":
            return self._back_end
        if self._settings["veto"]:
            return Veto(self._impostors, self._stored("speakers"), self._settings["c"])
        return Svm(self._impostors, self._settings["c"])

    @cached_property
    def _z_norm(self) -> Cohort:
        return Cohort(self._back_end, items=self._stored("z_norm"), top=self._settings["top"])

    def examples(self, item: Item) -> Examples:
        """What the back end takes of an enrolled item."""
        made = item.through(self._given.source)
        if self._stage == "score-gmm":
            return [made[""][0]]
        if self._stage == "score-umpsk":
            whole = made[""][0]
            return [whole.cut(cut) for cut in cut_enrolled(len(whole.frames), item.sides, self._settings["pieces"])]
        pieces = [made[key] for key in sorted(made) if key]
        return stack_rows(pieces) if pieces and self._stage == "score" else made[""]

    def enroll(self, by_item: Sequence[Examples]) -> Enrolled:
        if self._stage in FRAME_STAGES:
            model = self._trainer.enroll([piece for pieces in by_item for piece in pieces], [sum(map(len, by_item))])
        else:
            model = self._trainer.enroll(rows := stack_rows(by_item), [rows.shape[0]])
        has_z_norm = "z_norm" in self._given.files
        return Enrolled(
            model[0].astype(np.float32), self._z_norm.of_models(model)[0] if has_z_norm else np.array([0, 1.0])
        )

    def scorer(self, voices: Sequence[Enrolled]) -> Callable[[Item, Ints | None], Floats]:
        """A function from a test to its normalised scores against all the voices, or those of the given numbers."""
        raw = self._back_end.scorer(np.array([voice.model for voice in voices]))
        by_model = np.array([voice.cohort_statistics for voice in voices])

        def score(item: Item, which: Ints | None) -> Floats:
            made = item.through(self._given.source)[""]
            test = [made[0]] if self._stage in FRAME_STAGES else made
            scores = raw(test)[0] if which is None else raw(test, (np.zeros_like(which), which))
            sides = [by_model if which is None else by_model[which]] if "z_norm" in self._given.files else []
            return normalized(scores, sides + ([] if self._t_norm.models is None else [self._t_norm.of_tests(test)]))

        return score
