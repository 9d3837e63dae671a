"""From the commands that a recipe lists to steps. A stage's argument types tell what it reads and writes."""

import json
import shlex
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from spkver.cli.main import spkver
from spkver.cli.params import InArchive, InFile, InFolder, OutArchive, OutFile, OutFolder, OutModel
from spkver.cli.recipe_settings import RecipeSettings, applies, scope
from spkver.cli.stage import Stage, log
from spkver.errors import InputError
from spkver.io.archives import Archive, join_archives
from spkver.io.models import join_models
from spkver.io.outputs import output_file
from spkver.io.specifiers import ReadSpec, WriteSpec
from spkver.jobs.step import Output, Step


def read_steps(plan: bytes, settings: RecipeSettings, experiment: Path) -> list[Step]:
    """A plan holds, for each step, its number of words and then the words, all ended by zero bytes.

    Systems that need the same work list the same step, which is kept once.
    """
    words = iter(plan.decode().split("\0")[:-1])
    listed = dict.fromkeys(tuple(next(words) for _ in range(int(count))) for count in words)
    steps: dict[str, Step] = {}
    for stage, label, program, *command in listed:
        if program != "spkver":
            raise InputError(
                f"`{program}` is no spkver stage; put it in a pipe, as in spkver copy 'ark:{program} ... |'"
            )
        step = _step(int(stage), label, command, settings)
        if not step.files or not all(path.is_relative_to(experiment) for path in step.files):
            raise InputError(f"`{step.command}` must write files, and only inside {experiment}")
        if (other := steps.setdefault(step.name(experiment), step)).words != step.words:
            raise InputError(f"two steps write {step.files[-1]}:\n  {other.command}\n  {step.command}")
    _require_order(list(steps.values()))
    for setting in settings.given_for_steps:
        _find_stage(scope(setting)[1], setting.where).setting(scope(setting)[2], setting.value, setting.where)
        labels = sorted({step.label for step in steps.values() if step.words[0] == scope(setting)[1]})
        if labels and not any(applies(setting, label, scope(setting)[1]) for label in labels):
            log.warning("%s: --%s matches none of the labels %s", setting.where, setting.name, ", ".join(labels))
    return list(steps.values())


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


def _step(number: int, label: str, listed: list[str], settings: RecipeSettings) -> Step:
    name, *arguments = listed
    stage = _find_stage(name, "recipe")
    configured = {scope(setting)[2]: setting for setting in settings.for_step(label, name)}
    arguments += [stage.setting(option, setting.value, setting.where) for option, setting in configured.items()]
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
        elif param.name != "part" and not isinstance(value, Path):
            step.settings[param.name] = json.loads(json.dumps(value))
    return step


def _each(value: Any) -> Sequence[Any]:
    return [] if value is None else value if isinstance(value, tuple | list) else [value]


def _add_input(step: Step, kind: click.ParamType[Any], value: Any) -> None:
    if isinstance(value, ReadSpec):
        step.add_archive(value)
    elif isinstance(kind, InFolder):
        for pattern in kind.patterns:
            for path in sorted(value.glob(pattern)) if "*" in pattern else [value / pattern]:
                step.add_file(path)
    else:
        step.add_file(value)


def _output(kind: click.ParamType[Any], value: Any, word: str) -> Output:
    if isinstance(kind, OutFolder):
        return Output([value.absolute() / name for name in kind.names], word, "", None)
    if isinstance(value, WriteSpec):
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
