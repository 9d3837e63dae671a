"""UMPSK's back end and models, from archives and lists."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

from spkver.arrays import Floats
from spkver.gmm.selection import Selected
from spkver.io.lists import read_enroll
from spkver.io.models import Model
from spkver.system.cutting import background_pieces, enrolment_pieces
from spkver.system.frame_back_ends import LikelihoodRatio, Umpsk
from spkver.system.frame_maps import umpsk_scaling
from spkver.system.impostors import OtherSpeakers
from spkver.system.selected_items import SelectedItems
from spkver.system.trial_scoring import Models


class UmpskTraining:
    def __init__(self, source: SelectedItems, options: Mapping[str, Any]) -> None:
        """`options` are those of score-umpsk."""
        self._source, self._pieces = source, options["pieces"]
        self._cuts = background_pieces(
            source.features, options["background"], options["piece_frames"], options["max_pieces"]
        )
        owners = [key for key, cuts in self._cuts.items() for _ in cuts]
        self._others = OtherSpeakers(owners, options["utt2spk"])
        relevance = Model(options["adapted"], "adapted-gmms").settings["relevance"]
        scaling = umpsk_scaling(source.checked(Model(options["psk"], "psk")), options["joined"])
        self.back_end = Umpsk(LikelihoodRatio(source.gmm, relevance), scaling, options, cache(self._impostors))

    def _impostors(self) -> list[Selected]:
        """Every target needs them all, so they are read once. Copies let the rest of a long item go."""

        def kept(key: str, item: Selected) -> list[Selected]:
            pieces = [item.cut(cut) for cut in self._cuts[key]]
            is_whole = sum(len(piece.frames) for piece in pieces) == len(item.frames)
            return pieces if is_whole else deepcopy(pieces)

        return [piece for pieces in self._source.map(kept, list(self._cuts)) for piece in pieces]

    def models(self, adapted: Path, enroll: Path) -> Models:
        """`adapted` holds the MAP models of the list `enroll`."""
        shifts, listed = self._source.checked(Model(adapted, "adapted-gmms")), read_enroll(enroll)
        cuts = enrolment_pieces(self._source.features, enroll, self._pieces)

        def rows(names: Sequence[str]) -> Floats:
            def pieces_of(number: int) -> list[Selected]:
                return [piece for item in listed[names[number]] for piece in self._source.pieces(item, cuts)]

            usable = [self._others.of(name, listed[name]) for name in names]
            return self.back_end.train(shifts.rows(names), pieces_of, usable)

        names = dict.fromkeys(name for name in shifts.names if name in listed)
        return Models(f"{adapted} or {enroll}", names, rows, 2 * self._source.gmm.means.size)
