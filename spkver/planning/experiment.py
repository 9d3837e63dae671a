"""All the steps of one run of a recipe: its systems, at each point of any sweep, and the report."""

import logging
import os
import re
import subprocess
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from math import prod
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from spkver.errors import InputError
from spkver.jobs.step import Step
from spkver.planning.lines import Line, Steps, read_lines
from spkver.planning.settings import RecipeSettings
from spkver.planning.systems import Systems

MOST_POINTS = 1000
NOT_FOR_SWEEPS = re.compile(r"systems|nj|cmd|stage|stop-stage|dry-run|config|sweep|choose-on|slurm\..*|report.*\..*")

log = logging.getLogger("spkver")


class Recipe(NamedTuple):
    script: Path
    task: Path
    experiment: Path
    default_systems: str
    figure1: str  # the systems of the paper's DET plot, if it has one

    def lines_with(self, options: Sequence[str]) -> list[Line]:
        """The script's lines under other values of its variables."""
        words = ["bash", str(self.script), *options, str(self.task), str(self.experiment)]
        listing = subprocess.run(words, env={**os.environ, "SPKVER_LIST_ONLY": "1"}, capture_output=True)
        if listing.returncode:
            raise InputError(listing.stderr.decode(errors="replace").removeprefix("Error: ").strip())
        return read_lines(listing.stdout)


def plan_experiment(
    recipe: Recipe,
    lines: Sequence[Line],
    steps: Steps,
    settings: RecipeSettings,
    make_step: Callable[[Line, RecipeSettings], Step],
) -> list[Step]:
    systems = Systems(lines, settings, recipe.task, steps, make_step)
    # In a sweep too the plain systems are planned first, so that its points find the work that they share with them.
    scores = _plan_systems(systems, recipe, settings)
    for note in systems.resources.notes:
        log.info("%s", note)
    if not scores:
        raise InputError(f"none of the systems can run on {recipe.task}")
    goals = list(systems.plan_additions())
    if not settings.sweeps:
        return steps.needed_for([*scores.values(), *goals, _plan_report(systems, steps, recipe, settings, scores)])
    swept: list[Path] = []
    lines_with = cache(lambda *options: recipe.lines_with([*settings.words, *options]) if options else lines)
    for point in _points(settings.sweeps):
        options = [f"--{name}={value}" for name, value in point.items()]
        label = ",".join(f"{quote(name, '@')}={quote(value, '')}" for name, value in point.items())
        own_lines = lines_with(*(option for option in options if "." not in option.partition("=")[0]))
        at_point = Systems(own_lines, own := settings.changed(options), recipe.task, steps, make_step, label)
        swept += _plan_systems(at_point, recipe, own).values()
    choice = (settings.get("choose-on"),) if settings.get("choose-on") else ()
    table = recipe.experiment / "sweep.txt"
    systems.patterns.make(table, {"swept": tuple(map(str, swept)), "choice": choice})
    return steps.needed_for([*goals, table])


def _plan_systems(systems: Systems, recipe: Recipe, settings: RecipeSettings) -> dict[str, Path]:
    named = settings.get("systems")
    names = [name for name in re.split(r"[,\s]+", named or recipe.default_systems) if name]
    added = [f"embedding@{name}" if name else "embedding" for name in systems.resources.embeddings]
    added += ["network"] * bool(settings.get("network"))
    planned = [systems.plan(name, is_default=not named) for name in names]
    planned += [systems.plan(name, is_default=True) for name in added]
    return dict(filter(None, planned))


def _plan_report(
    systems: Systems, steps: Steps, recipe: Recipe, settings: RecipeSettings, scores: dict[str, Path]
) -> Path:
    folder = recipe.experiment
    written = [path for step in steps.needed_for(list(scores.values())) for path in step.files]
    is_figure1 = not settings.get("systems") and scores.keys() >= set(recipe.figure1.split(","))
    options = [f"--det={folder}/figures/{'figure1' if is_figure1 else 'det'}.{kind}" for kind in ("png", "pdf")]
    options += [f"--det-systems={recipe.figure1}"] * is_figure1
    options += [f"--note={note}" for note in systems.resources.notes]
    options += [f"--define={name}={text}" for name, text in systems.definitions.items()]
    options += [f"--figure={path}" for path in written if path.suffix == ".png"]
    options += [f"--quality={path}" for path in written if path.name == "quality.txt"]
    table = folder / "results.txt"
    systems.patterns.make(table, {"contents": tuple(options), "all_scores": tuple(map(str, scores.values()))})
    return table


def _points(sweeps: Sequence[str]) -> list[dict[str, str]]:
    """Every combination of the values. Semicolons part values that hold commas themselves."""
    grid = {}
    for sweep in sweeps:
        name, _, listed = sweep.lstrip("-").partition("=")
        values = [value.strip() for value in listed.split(";" if ";" in listed else ",") if value.strip()]
        if not values or name in grid or NOT_FOR_SWEEPS.fullmatch(name):
            raise InputError(f"--sweep {sweep}: name each setting of the systems once, as in --sweep svm-c=1,10,100")
        grid[name] = list(dict.fromkeys(values))
    if (size := prod(map(len, grid.values()))) > MOST_POINTS:
        raise InputError(f"--sweep: a grid of {size} points is over the limit of {MOST_POINTS}")
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
