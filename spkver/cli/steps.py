"""From the commands that a recipe lists to steps. A stage's argument types tell what it reads and writes."""

import json
import shlex
import shutil
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from spkver.cli.main import spkver
from spkver.cli.params import InArchive, InFile, InFolder, OutArchive, OutFile, OutFolder, OutModel
from spkver.cli.stage import Stage, log
from spkver.errors import InputError
from spkver.io.archives import Archive, join_archives
from spkver.io.models import join_models
from spkver.io.options import parse_setting
from spkver.io.outputs import output_file
from spkver.io.specifiers import ReadSpec, WriteSpec
from spkver.jobs.step import Output, Step
from spkver.planning.lines import Line
from spkver.planning.settings import RecipeSettings, applies, scope


def checked_steps(listed: Iterable[Step], experiment: Path) -> list[Step]:
    """Systems that need the same work may list the same step, which is kept once."""
    steps: dict[str, Step] = {}
    for step in listed:
        if not step.files or not all(path.is_relative_to(experiment) for path in step.files):
            raise InputError(f"`{step.command}` must write files, and only inside {experiment}")
        if (other := steps.setdefault(step.name(experiment), step)).words != step.words:
            raise InputError(f"two steps write {step.files[-1]}:\n  {other.command}\n  {step.command}")
    _require_order(list(steps.values()))
    return list(steps.values())


def check_settings(settings: RecipeSettings, labelled: Collection[tuple[str, str]]) -> None:
    """`labelled` has the stage and the label of every step."""
    for setting in settings.given_for_steps:
        _find_stage(scope(setting)[1], setting.where).setting(scope(setting)[2], setting.value, setting.where)
        labels = sorted(label for stage, label in labelled if stage == scope(setting)[1])
        if labels and not any(applies(setting, label, scope(setting)[1]) for label in labels):
            log.warning("%s: --%s matches none of the labels %s", setting.where, setting.name, ", ".join(labels))
    for sweep in settings.sweeps:
        swept = parse_setting(f"--{sweep.lstrip('-')}", "--sweep")
        if "." in swept.name and not any(applies(swept, label, stage) for stage, label in labelled):
            raise InputError(f"--sweep {sweep}: no step of these systems takes that setting")


def _require_order(steps: Sequence[Step]) -> None:
    unwritten = {path for step in steps for path in step.files}
    for step in steps:
        if early := unwritten.intersection(step.inputs):
            raise InputError(f"`{step.command}` reads {early.pop()} before the step that writes it")
        unwritten.difference_update(step.files)


def _find_stage(name: str, where: str) -> Stage:
    found = spkver.get_command(click.Context(spkver), name)
    if not isinstance(found, Stage):
        raise InputError(f"{where}: there is no stage '{name}'; see `spkver --help`")
    return found


def make_step(line: Line, settings: RecipeSettings) -> Step:
    """The line, with the settings that are meant for it."""
    number, label, (name, *arguments) = line
    stage = _find_stage(name, "recipe")
    configured = [s._replace(name=scope(s)[2]) for s in settings.for_step(label, name)]
    arguments += stage.setting_words(configured)
    try:
        context = stage.make_context(name, list(arguments))
    except click.UsageError as error:
        raise InputError(f"`{shlex.join(['spkver', name, *arguments])}`: {error.format_message()}") from None
    step = Step(number, label, [name, *arguments], {}, {}, [], [], "part" in context.params, heavy=False)
    as_typed = stage.as_typed(stage.expanded(arguments))
    for param in stage.params:
        if param.name not in context.params:
            continue
        value, kind = context.params[param.name], param.type
        if isinstance(kind, InFile | InArchive | InFolder | OutFile | OutArchive | OutFolder) and value:
            step.file_words[param.name] = list(_each(as_typed[param.name]))
        if isinstance(kind, InFile | InArchive | InFolder):
            for one in _each(value):
                _add_input(step, kind, one)
                step.heavy |= isinstance(kind, InArchive) or getattr(kind, "is_heavy", False)
        elif isinstance(kind, OutFile | OutArchive | OutFolder):
            step.outputs += [_output(kind, one, as_typed[param.name]) for one in _each(value)]
        elif param.name not in ("part", *stage.unused(context.params)) and not isinstance(value, Path):
            step.settings[param.name] = json.loads(json.dumps(value))
    return step


def _each(value: Any) -> Sequence[Any]:
    return [] if value is None else value if isinstance(value, tuple | list) else [value]


def _add_input(step: Step, kind: click.ParamType[Any], value: Any) -> None:
    if isinstance(value, ReadSpec):
        step.add_archive(value)
    elif isinstance(kind, InFolder):
        paths = [value] if value.is_file() else []
        for pattern in kind.patterns:
            if pattern.startswith("../"):
                paths.append(value.parent / pattern[3:])
            elif not value.is_file():
                paths += sorted(value.glob(pattern)) if "*" in pattern else [value / pattern]
        for path in paths:
            step.add_file(path)
    else:
        step.add_file(value)


def _output(kind: click.ParamType[Any], value: Any, word: str) -> Output:
    if isinstance(kind, OutFolder):
        return Output([value.absolute() / name for name in kind.names], word, "", None)
    if isinstance(value, WriteSpec):
        if value.scp_command:
            raise InputError(
                f"'{word}': a step's scp must be a file, so that a rerun can tell whether it is up to date"
            )
        return Output(
            [path.absolute() for path in (value.path, value.scp) if path], word, "ark:", partial(_join_arks, value)
        )
    join = join_models if isinstance(kind, OutModel) else _join_lists
    return Output([value.absolute()], word, "", partial(join, path=value))


def _join_arks(spec: WriteSpec, parts: Sequence[Path]) -> None:
    join_archives([Archive(ReadSpec(str(part))) for part in parts], spec)


def _join_lists(parts: Sequence[Path], path: Path) -> None:
    with output_file(path) as joined:
        for part in parts:
            with part.open("rb") as stream:
                shutil.copyfileobj(stream, joined)
