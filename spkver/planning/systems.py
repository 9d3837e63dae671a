"""From the names of systems to the steps that score them, on top of a recipe's lines."""

import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path

from spkver.errors import InputError
from spkver.io.task import split_folders
from spkver.jobs.step import Step
from spkver.planning.blanks import PAPER_FRONT_END, name_values
from spkver.planning.lines import BLANK, Line, Patterns, Steps, Values
from spkver.planning.runnable import Resources
from spkver.planning.settings import RecipeSettings, scope
from spkver.system.names import KINDS, UBM_KINDS, Catalog, SystemName

ALWAYS_CALIBRATED = "best"  # even where the task leaves it only one member


def groups_of(task: Path) -> dict[str, list[str]]:
    """The splits of each folder under work/. Those without a background of their own share one, and all its work."""
    groups: dict[str, list[str]] = {}
    for split in split_folders(task):
        groups.setdefault(f"own-{split.name}" if (split / "background").exists() else "shared", []).append(split.name)
    return groups


class Systems:
    """Plans systems under one set of settings. In a sweep, `point` names those, and is part of every path."""

    def __init__(
        self,
        lines: Sequence[Line],
        settings: RecipeSettings,
        task: Path,
        steps: Steps,
        make_step: Callable[[Line, RecipeSettings], Step],
        point: str = "",
    ) -> None:
        self._settings, self._steps, self._point, self._groups = settings, steps, point, groups_of(task)
        self._work = steps.experiment / "work" / "sweep" / point if point else steps.experiment / "work"
        self.patterns = Patterns(lines, steps, lambda line: make_step(line, settings), self._values_for)
        self._own_kinds = [line.label for line in lines if line.words[-1].endswith(f"/{line.label}/vectors.ark")]
        self._own_kinds = [kind for kind in self._own_kinds if re.fullmatch(r"\w+", kind) and kind not in KINDS]
        self.catalog = Catalog(settings.named("system"), settings.named("fused"), self._variants, self._own_kinds)
        self.resources = Resources(task, settings)
        self.definitions: dict[str, str] = {}

    def _variants(self, name: SystemName) -> list[str]:
        if name.family in UBM_KINDS:
            return str(self._settings.get("front-ends")).split(",")
        if name.family == "embedding":
            return [variant for variant in self.resources.embeddings if variant]
        labels = [scope(setting)[0].partition("@") for setting in self._settings.for_steps]
        typed = name.variant.replace("_", "-")
        named = [rest for kind, _, rest in labels if rest[:1].isalnum() and fnmatchcase(name.kind, kind)]
        is_named = any(fnmatchcase(typed, rest) or rest.startswith(f"{typed}-") for rest in named)
        return sorted({re.split(r"[*?-]", rest)[0] for rest in named}) + [name.variant] * is_named

    @cached_property
    def values(self) -> Values:
        """Those that all systems share."""
        lists = self._work / next(iter(self._groups)) / "lists"
        return {
            "work": str(self._work),
            "sides": (str(lists / "task_items"),) * self.resources.has_sides,
            "has_sides": str(self.resources.has_sides).lower(),
            "transcripts": str(self.resources.transcripts),
            "network_file": self.resources.network_file,
        }

    def _values_for(self, path: Path, asking: Values) -> Values:
        values = {**self.values, **asking}
        parts = path.relative_to(self._work).parts if path.is_relative_to(self._work) else ()
        if len(parts) == 3 and (group := parts[0]) in self._groups:
            values |= {"group": group, "splits": tuple(self._groups[group])}
            if parts[1] not in ("lists", "ubm"):
                name = SystemName.parse(parts[1], self._own_kinds)
                is_drawn = not self._point and group == next(iter(self._groups))
                values = {**self.values, "group": group, "splits": values["splits"]}
                values |= name_values(name, self._work, group, self.resources.embeddings)
                values["figure"] = (f"{self._steps.experiment}/figures/{name.vectors}.png",) * is_drawn
        # The paper's front end hears only the recordings themselves, and no copies through other channels.
        groups = () if values.get("front") == PAPER_FRONT_END else self._groups
        values["backgrounds"] = tuple(str(self._work / group / "lists" / "background") for group in groups)
        return values | {"models": "cohort_enroll" if path.stem == "cohort_enroll" else "enroll"}

    def plan(self, name: str, is_default: bool) -> tuple[str, Path] | None:
        """The name, less any members that the task lacks the data for, and the file of its scores."""
        lacks = partial(self.resources.lacks, is_default=is_default)
        kept = [part for part in name.split("+") if not all(map(lacks, self.catalog.members(part).values()))]
        for part in name.split("+"):
            if part not in kept:
                cause = lacks(next(iter(self.catalog.members(part).values())))
                self.resources.leave_out(f"part of {name}" if kept else name, str(cause))
        if not kept:
            return None
        name = "+".join(kept)
        members = {label: chain for label, chain in self.catalog.members(name).items() if not lacks(chain)}
        if len(members) == 1 and len(kept) == 1 and name != ALWAYS_CALIBRATED:
            return name, self._plan_chain(name, *members.values())
        scores = {self._plan_chain(label, chain): chain for label, chain in members.items()}
        spoken = [str(path) for path, chain in scores.items() if chain.family == "word"]
        self.definitions[name] = f"a trained fusion of {' + '.join(members)}"
        optional = tuple(spoken) if len(spoken) < len(scores) else ()
        return name, self._make_scores(name, {"members": tuple(map(str, scores)), "optional": optional})

    def _plan_chain(self, label: str, chain: SystemName) -> Path:
        self.definitions[label] = f"{chain}: " * (label != str(chain)) + chain.described()
        parts = [self._work / group / str(chain) / "trials.scores" for group in self._groups]
        for part in parts:
            if not self.patterns.make(part, self.values, partial(self._normalized, chain, part.parents[1] / "lists")):
                raise InputError(f"no line of the recipe writes {part}")
        return self._make_scores(label, {"parts": tuple(map(str, parts))})

    def _make_scores(self, name: str, values: Values) -> Path:
        path = self._steps.experiment / "scores" / f"{name}{f',{self._point}' * bool(self._point)}.txt"
        self.patterns.make(path, {**self.values, **values, "system": name, "scores": str(path)})
        return path

    def _normalized(self, chain: SystemName, lists: Path, line: Line) -> Line:
        """The scoring line, with the cohort's counterpart of each word that names the models."""
        options = []
        if chain.norm.endswith(("tnorm", "snorm")):
            for word in (word for word in line.words if word.endswith(("/enroll", "/enroll.mdl"))):
                folder, _, file = word.removeprefix("--enroll=").rpartition("/")
                options.append(f"{'--cohort-enroll' if word.startswith('--') else '--t-norm'}={folder}/cohort_{file}")
        if chain.norm.endswith(("znorm", "snorm")):
            options.append(f"--z-norm={lists}/cohort_items")
        if chain.norm.startswith("a"):
            own = [s.value for s in self._settings.for_step(str(chain), "normalize-scores") if scope(s)[2] == "top"]
            options.append(f"--top={own[-1] if own else self._settings.get('cohort-top')}")
        return line._replace(words=(line.words[0], *options, *line.words[1:]))

    def plan_additions(self) -> Iterator[Path]:
        """The outputs of lines that belong to no system, which a user has added to a recipe."""
        lines = self.patterns.lines
        for line in lines:
            blanks, last = {name for word in line.words for name in BLANK.findall(word)}, line.words[-1]
            is_read = any(last.removeprefix("ark:") in word for other in lines if other != line for word in other.words)
            if is_read or line.label in self._own_kinds or not blanks <= {"work", "group", "front"}:
                continue
            for group in self._groups:
                values = {**self.values, "group": group, "front": PAPER_FRONT_END}
                if filled := line.filled(values):
                    yield from self.patterns.add(filled, values)
