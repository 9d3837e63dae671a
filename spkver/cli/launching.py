"""From a recipe's --cmd, --nj and --slurm.NAME settings to the runner of its steps."""

import shlex
import shutil
from pathlib import Path

import click

from spkver.cli.main import spkver
from spkver.cli.params import COUNT
from spkver.cli.recipe_settings import RecipeSettings
from spkver.errors import InputError
from spkver.jobs.cluster import KaldiLauncher, Launcher
from spkver.jobs.experiment import Experiment
from spkver.jobs.runner import Plan, Runner
from spkver.jobs.slurm import SlurmLauncher

CLUSTER_JOBS = 8


def make_runner(plan: Plan, experiment: Experiment, settings: RecipeSettings) -> Runner:
    launcher = _launcher(settings, experiment.folder)
    jobs = settings.get("nj", click.IntRange(1, 10_000)) or (CLUSTER_JOBS if launcher else 1)
    return Runner(plan, experiment, jobs, launcher, _run_stage)


def _launcher(settings: RecipeSettings, folder: Path) -> Launcher | None:
    cmd = (settings.get("cmd") or "local").strip()
    if cmd == "local":
        return None
    if cmd == "slurm":
        texts = {name: settings.get(f"slurm.{name}") or "" for name in ("mem", "time", "partition", "options")}
        retries = settings.get("slurm.retries", click.IntRange(0, 100)) or 0
        return SlurmLauncher(folder, threads=settings.get("slurm.threads", COUNT) or 1, retries=retries, **texts)
    try:
        program = shlex.split(cmd)[0]
    except (ValueError, IndexError) as error:
        raise InputError(f"--cmd {cmd}: {error}") from None
    if not shutil.which(program):
        raise InputError(f"--cmd: '{program}' is not local, slurm, or a program that can be run")
    return KaldiLauncher(cmd, folder)


def _run_stage(words: list[str]) -> int:
    try:
        spkver.main(words, prog_name="spkver")
    except SystemExit as end:
        return int(end.code or 0)
