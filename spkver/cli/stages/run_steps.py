"""Run the steps that a recipe listed, skipping those that are up to date. Recipes call this for you.

SETTINGS are the recipe's --name=value options. Without --plan, the stage prints the recipe's variables for the shell.

\b
Example:
  spkver run-steps --defaults conf/run.conf -- exp --nj=4
"""

import platform
import shlex
import sys
import time
from contextvars import Context
from pathlib import Path

import click

from spkver.cli.params import InFile
from spkver.cli.progress import progress
from spkver.cli.recipe_settings import RecipeSettings
from spkver.cli.stage import stage
from spkver.errors import InputError

LIBRARIES = ("numpy", "scipy", "numba", "libsvm-official", "praat-parselmouth", "soundfile", "soxr")


@stage
@click.option("--defaults", type=InFile(), multiple=True, required=True, help="The recipe's files in conf/.")
@click.option("--plan", type=InFile(), help="The steps, as recipes/lib/plan.sh lists them.")
@click.argument("exp_dir", type=click.Path(path_type=Path))
@click.argument("settings", nargs=-1)
def command(defaults: tuple[Path, ...], plan: Path | None, exp_dir: Path, settings: tuple[str, ...]) -> str | None:
    resolved = RecipeSettings(defaults, settings)
    if plan:
        # Outside this stage's own transaction, since each record must reach the disk as its step ends.
        return Context().run(_run, plan.read_bytes(), resolved, exp_dir.absolute(), settings)
    sys.stdout.write("".join(f"{name}\0{value}\0" for name, value in resolved.variables.items()))
    return None


def _run(listed: bytes, settings: RecipeSettings, folder: Path, args: tuple[str, ...]) -> str:
    from spkver.cli.launching import make_runner
    from spkver.cli.planning import read_steps
    from spkver.jobs.experiment import Experiment
    from spkver.jobs.runner import Plan

    plan, experiment = Plan(read_steps(listed, settings, folder)), Experiment(folder)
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
        _record_run(folder, args, [step.command for step in plan.steps])
        ran = sum(had_to for _, had_to in progress(runner.run(due, forced), len(due), "steps", plain_lines=False))
    if len(wanted) == len(plan.steps) and (tables := folder / "results.txt") in plan.steps[-1].files:
        click.echo(tables.read_text(encoding="utf-8"), nl=False)
    return f"{ran} steps ran, {len(wanted) - ran} were up to date; the experiment is in {folder}"


def _record_run(folder: Path, args: tuple[str, ...], commands: list[str]) -> None:
    from importlib.metadata import version

    from spkver.io.outputs import write_lines
    from spkver.jobs.fingerprints import program_version

    versions = [f"spkver {program_version()}", f"Python {platform.python_version()}"]
    versions += [f"{library} {version(library)}" for library in LIBRARIES]
    write_lines(folder / "log" / "versions.txt", versions)
    write_lines(folder / "log" / "commands.sh", commands)
    with (folder / "log" / "runs.txt").open("a", encoding="utf-8") as runs:
        runs.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {versions[0]}: {shlex.join(args)}\n")
