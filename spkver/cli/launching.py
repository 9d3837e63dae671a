"""From a recipe's --cmd, --nj and --slurm.NAME settings to the runner of its steps."""

import shlex
import shutil
from pathlib import Path

import click

from spkver.cli.main import spkver
from spkver.cli.params import COUNT
from spkver.errors import InputError
from spkver.jobs.cluster import KaldiLauncher, Launcher
from spkver.jobs.experiment import Experiment
from spkver.jobs.runner import Plan, Runner
from spkver.jobs.slurm import SlurmLauncher
from spkver.planning.settings import RecipeSettings

CLUSTER_JOBS = 8


def make_runner(plan: Plan, experiment: Experiment, settings: RecipeSettings) -> Runner:
    launcher = _launcher(settings, experiment.folder)
    jobs = settings.get("nj", click.IntRange(1, 10_000)) or (CLUSTER_JOBS if launcher else 1)
    return Runner(plan, experiment, jobs, launcher, _run_stage)


def _launcher(settings: RecipeSettings, folder: Path) -> Launcher | None:
    cmd = (settings.get("cmd") or "").strip() or "local"
    if cmd == "local":
        return None
    if cmd == "slurm":
        texts = {name: settings.get(f"slurm.{name}") or "" for name in ("mem", "time", "partition")}
        options = _split("--slurm.options", settings.get("slurm.options") or "")
        retries = settings.get("slurm.retries", click.IntRange(0, 100)) or 0
        threads = settings.get("slurm.threads", COUNT) or 1
        return SlurmLauncher(folder, threads=threads, retries=retries, options=options, **texts)
    program = _split("--cmd", cmd)[0]
    if not shutil.which(program):
        raise InputError(f"--cmd: '{program}' is not local, slurm, or a program that can be run")
    return KaldiLauncher(cmd, folder)


def _split(setting: str, value: str) -> list[str]:
    try:
        return shlex.split(value)
    except ValueError as error:
        raise InputError(f"{setting} {value}: {error}") from None


def _run_stage(words: list[str]) -> int:
    try:
        spkver.main(words, prog_name="spkver")
    except SystemExit as end:
        return int(end.code or 0)
