"""Run the steps that a recipe listed, skipping those that are up to date. Recipes call this for you.

SETTINGS are the recipe's --name=value options. Without --plan, the stage prints the recipe's variables for the shell.

\b
Example:
  spkver run-steps --defaults conf/run.conf -- exp --nj=4
"""

import json
import platform
import shlex
import sys
import time
from collections.abc import Sequence
from contextvars import Context
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from spkver.cli.params import InFile
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.planning.settings import RecipeSettings
from spkver.progress import progress

if TYPE_CHECKING:
    from spkver.jobs.step import Step

LIBRARIES = (
    "numpy",
    "scipy",
    "numba",
    "libsvm-official",
    "praat-parselmouth",
    "soundfile",
    "av",
    "soxr",
    "onnxruntime",
)


@stage
@click.option("--defaults", type=InFile(), multiple=True, required=True, help="The recipe's files in conf/.")
@click.option("--plan", type=InFile(), help="The steps, as recipes/lib/plan.sh lists them.")
@click.option("--recipe", nargs=4, help="SCRIPT TASK_DIR SYSTEMS FIGURE1: the plan's lines are patterns for systems.")
@click.argument("exp_dir", type=click.Path(path_type=Path))
@click.argument("settings", nargs=-1)
def command(
    defaults: tuple[Path, ...], plan: Path | None, recipe: Any, exp_dir: Path, settings: tuple[str, ...]
) -> str | None:
    resolved, folder = RecipeSettings(defaults, settings), exp_dir.absolute()
    if not plan:
        sys.stdout.write("".join(f"{name}\0{value}\0" for name, value in resolved.variables.items()))
        return None
    from spkver.cli.steps import check_settings, checked_steps, make_step
    from spkver.planning.experiment import Recipe, plan_experiment
    from spkver.planning.lines import Steps, read_lines

    lines, call, found = read_lines(plan.read_bytes()), None, Steps(folder)
    if recipe:
        script, task, systems, figure1 = recipe
        steps = plan_experiment(
            Recipe(Path(script), Path(task), folder, systems, figure1), lines, found, resolved, make_step
        )
        call = {"script": script, "options": settings, "directory": str(Path.cwd())}
    else:
        steps = [make_step(line, resolved) for line in lines]
    check_settings(resolved, found.labels | {(step.words[0], step.label) for step in steps})
    # Outside this stage's own transaction, since each record must reach the disk as its step ends.
    return Context().run(_run, checked_steps(steps, folder), resolved, folder, call)


def _run(steps: list["Step"], settings: RecipeSettings, folder: Path, call: dict[str, Any] | None) -> str:
    from spkver.cli.launching import make_runner
    from spkver.jobs.experiment import Experiment
    from spkver.jobs.runner import Plan

    plan, experiment = Plan(steps), Experiment(folder)
    first, last = (settings.get(name, click.IntRange(min=0)) for name in ("stage", "stop-stage"))
    wanted = [step for step in plan.steps if last is None or step.stage <= last]
    if settings.get("dry-run", click.BOOL):
        due = [step for step in plan.stale(experiment, first) if step in wanted]
        click.echo("".join(f"{step.command}\n" for step in due), nl=False)
        return f"{len(due)} of {len(wanted)} steps may have to run"
    runner = make_runner(plan, experiment, settings)
    with experiment.locked():
        runner.prepare()
        stale = plan.stale(experiment, first)
        if skipped := [step for step in stale if step.stage < (first or 0)]:
            raise InputError(
                f"--stage {first} would build on a missing or stale result of stage {skipped[0].stage}. "
                f"Leave --stage out, and just what is needed runs, starting with:\n  {skipped[0].command}"
            )
        due = [step for step in stale if step in wanted]
        forced = [] if first is None else due
        experiment.withdraw_results(stale)
        for step in forced:
            experiment.discard_jobs(step)
        _record_run(folder, settings.words, plan.steps, call)
        ran = sum(had_to for _, had_to in progress(runner.run(due, forced), len(due), "steps", plain_lines=False))
    for tables in (folder / "results.txt", folder / "sweep.txt"):
        if len(wanted) == len(plan.steps) and tables in plan.steps[-1].files:
            click.echo(tables.read_text(encoding="utf-8"), nl=False)
    return f"{ran} steps ran, {len(wanted) - ran} were up to date; the experiment is in {folder}"


def _record_run(folder: Path, args: Sequence[str], steps: Sequence["Step"], call: dict[str, Any] | None) -> None:
    from importlib.metadata import version

    from spkver.io.outputs import write_lines
    from spkver.jobs.fingerprints import program_version

    versions = [f"spkver {program_version()}", f"Python {platform.python_version()}"]
    versions += [f"{library} {version(library)}" for library in LIBRARIES]
    write_lines(folder / "log" / "versions.txt", versions)
    write_lines(folder / "log" / "commands.sh", (step.command for step in steps))
    for path in (step.files[-1] for step in steps if call and step.files[-1].parent == folder / "scores"):
        write_lines(folder / "log" / "calls" / f"{path.stem}.json", [json.dumps(call, indent=1)])
    with (folder / "log" / "runs.txt").open("a", encoding="utf-8") as runs:
        runs.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {versions[0]}: {shlex.join(args)}\n")
