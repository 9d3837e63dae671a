"""Which systems a task has the data for."""

from collections import Counter
from functools import cache, cached_property
from pathlib import Path

from spkver.features.words import tokenize
from spkver.io.lists import read_ids, read_utt2spk
from spkver.io.matching import split_side
from spkver.io.task import Task, background_path, split_folders
from spkver.io.transcripts import read_transcripts, transcripts_in
from spkver.planning.settings import RecipeSettings, scope
from spkver.scoring.normalization import SMALLEST_COHORT
from spkver.system.names import SystemName
from spkver.system.task_lists import listed_items

NO_INPUT = "for lack of audio, text, --network or --embeddings"


class Resources:
    def __init__(self, task: Path, settings: RecipeSettings) -> None:
        self._task, self._settings = task, settings
        named = {name.replace("-", "_"): value for name, value in settings.named("embeddings").items()}
        self.embeddings = {name: value for name, value in {"": settings.get("embeddings"), **named}.items() if value}
        self.has_audio, self.transcripts = (task / "data" / "wav.scp").exists(), transcripts_in(task / "data")
        self._left_out: dict[str, dict[str, None]] = {}
        self._has_vocabulary = cache(self._find_vocabulary)

    @cached_property
    def network_file(self) -> str:
        """Fetched here, once, so that no job has to."""
        if not (network := self._settings.get("network")):
            return ""
        from spkver.io.hub import fetch_network

        return str(fetch_network(network).absolute())

    @cached_property
    def has_sides(self) -> bool:
        """Whether the lists name channels of recordings, as NIST's tables do, which the data folder has no ids for."""
        return self.has_audio and any(split_side(item)[1] is not None for item in listed_items(Task(self._task)))

    def lacks(self, name: SystemName, is_default: bool) -> str | None:
        """Why the system cannot run. One that the user named is left to fail on too small a background."""
        has_audio = self.has_audio
        has_input = {
            "word": self.transcripts,
            "embedding": name.variant in self.embeddings,
            "network": has_audio and self._settings.get("network"),
            "artic": has_audio or self._settings.get("activations"),
        }
        if not has_input.get(name.family, has_audio):
            return NO_INPUT
        if is_default and name.norm and self._fewest_speakers < SMALLEST_COHORT:
            return f"as a cohort needs {SMALLEST_COHORT} background speakers"
        if is_default and name.family == "word" and not self._has_vocabulary(name._replace(maps=())):
            return "as no n-gram reaches --lexical-ngrams.min-count in the background"
        return None

    def leave_out(self, name: str, cause: str) -> None:
        self._left_out.setdefault(cause, {})[name] = None

    @property
    def notes(self) -> list[str]:
        return [f"Left out {cause}: {', '.join(names)}." for cause, names in self._left_out.items()]

    @cached_property
    def _backgrounds(self) -> list[list[str]]:
        return [read_ids(path) for path in dict.fromkeys(map(background_path, split_folders(self._task)))]

    @cached_property
    def _fewest_speakers(self) -> int:
        speakers = read_utt2spk(self._task / "data" / "utt2spk")
        return min(len({speakers.get(item) for item in items}) for items in self._backgrounds)

    @cached_property
    def _texts(self) -> dict[str, str]:
        return read_transcripts(self.transcripts) if self.transcripts else {}

    def _find_vocabulary(self, name: SystemName) -> bool:
        options = {scope(own)[2]: own.value or "" for own in self._settings.for_step(name.vectors, "lexical-ngrams")}
        if options.get("min-size", "0") != "0" or "order" in options or not options.get("min-count", "").isdigit():
            return True

        def reaches_count(items: list[str]) -> bool:
            counts: Counter[tuple[str, ...]] = Counter()
            for item in items:
                words = tokenize(self._texts.get(item, ""), options.get("events", "none"))
                counts.update(ngrams := list(zip(*(words[n:] for n in range(int(name.number))), strict=False)))
                if any(counts[ngram] >= int(options["min-count"]) for ngram in ngrams):
                    return True
            return False

        return all(map(reaches_count, self._backgrounds))
