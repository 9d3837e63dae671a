"""The ids of a data folder for the names in enrolment and trial lists."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from spkver.errors import InputError, naming
from spkver.io.matching import Names, match_names, sided
from spkver.io.trials import Trials

if TYPE_CHECKING:
    from spkver.io.data_folder import AudioItem


class ItemIds:
    """Gives each name its id among `known`, or leaves it as it is if it has none.

    SEGMENT:a and SEGMENT:b keep their side only if it is needed to choose one of the recording's channels.
    """

    def __init__(self, data: Path, known: Names) -> None:
        self._data, self._known = data, known
        self._sides: dict[str, set[int]] = {}

    def __call__(self, names: Sequence[str], source: object) -> list[str]:
        return match_names(names, self._known, source, self._side_of)

    def of_enroll(self, enroll: Mapping[str, list[str]], source: object) -> Mapping[str, list[str]]:
        names = [item for items in enroll.values() for item in items]
        if (ids := self(names, source)) == names:
            return enroll
        id_of = dict(zip(names, ids, strict=True))
        return {model: sorted({id_of[item] for item in items}) for model, items in enroll.items()}

    def of_trials(self, trials: Trials, models: Names) -> Trials:
        path = trials.path
        return trials.renamed(match_names(trials.models.names, models, path), self(trials.items.names, path))

    @cached_property
    def _audio(self) -> "dict[str, AudioItem]":
        from spkver.io.data_folder import read_audio_items

        return read_audio_items(self._data) if (self._data / "wav.scp").exists() else {}

    def _side_of(self, segment: str, channel: int) -> str:
        """The id of one side of a segment whose sides have no ids of their own."""
        from spkver.io.audio import audio_info

        item, name, sides = self._audio.get(segment), sided(segment, channel), self._sides.setdefault(segment, set())
        sides.add(channel)
        if item and item.channel not in (None, channel):
            raise InputError(f"names '{name}', but {self._data} gives '{segment}' another channel")
        if item and item.channel is None:
            # A command is run only to refuse both sides of mono audio, since mono audio serves either one.
            with naming(item.where):
                if (item.is_command and len(sides) == 1) or audio_info(item.source).channels > 1:
                    return name
        if len(sides) > 1:
            raise InputError(
                f"names both sides of '{segment}', which has no two channels in {self._data}; "
                f"list them there as '{segment}-a' and '{segment}-b'"
            )
        return segment
