"""What `validate` checks of a task's audio."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from spkver.errors import InputError, message_of
from spkver.io.audio import AudioInfo, audio_info
from spkver.io.data_folder import AudioItem, read_audio_items
from spkver.io.lists import read_keyed
from spkver.io.trials import Trials


class SplitItems(NamedTuple):
    """A split's lists, as far as they could be read."""

    background: Mapping[str, str]  # item: the file and line that name it
    evaluated: Mapping[str, str]  # likewise, for the items of enroll and trials
    enroll: Mapping[str, Sequence[str]]
    trials: Trials | None


class AudioCheck:
    """`listed` has the items that the file `listing` names, or is None if that cannot be read."""

    def __init__(
        self, data: Path, splits: Sequence[SplitItems], sample_rate: int, channel: int | None, open_files: bool
    ) -> None:
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self.listing = data / ("segments" if (data / "segments").exists() else "wav.scp")
        self.listed: set[str] | None = None
        self.summary = "audio: not read"
        try:
            items = read_audio_items(data, self.problems.append)
            # An item on a faulty line has been reported once already.
            self.listed = set(read_keyed(self.listing, lambda _: None) if self.problems else items)
        except (InputError, OSError) as error:
            self.problems.append(message_of(error))
            return
        infos: dict[str, AudioInfo | None] = {}
        seconds = [self._seconds(item, infos, sample_rate, channel) if open_files else None for item in items.values()]
        known = [
            item.end - item.start if s is None and item.end else s
            for s, item in zip(seconds, items.values(), strict=True)
        ]
        unknown = f", and {known.count(None)} items whose length was not read" if None in known else ""
        self.summary = f"audio: {sum(filter(None, known)) / 3600:.2f} hours{unknown}"

    def _seconds(
        self, item: AudioItem, infos: dict[str, AudioInfo | None], rate: int, channel: int | None
    ) -> float | None:
        """Commands are left to the stages, since running them here would decode everything twice."""
        try:
            if item.source not in infos and not item.is_command:
                infos[item.source] = None  # so that a faulty file is reported once
                info = audio_info(Path(item.source))
                info.check_rate(rate)
                infos[item.source] = info
            if (found := infos.get(item.source)) is None:
                return None
            found.check_channel(channel if item.channel is None else item.channel)
            found.check_span(item.start, item.end)
        except (InputError, OSError) as error:
            self.problems.append(item.problem(error))
            return None
        return min(item.end or found.seconds, found.seconds) - item.start
