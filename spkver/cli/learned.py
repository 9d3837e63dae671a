"""Options of the stages that learn something and apply it in one go, or else apply what they learned before."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from spkver.cli.params import InFile, OutModel, together
from spkver.errors import InputError
from spkver.io.models import Model

learn_from_option = click.option("--background", type=InFile(), help="The items to learn from.")


def model_options(what: str) -> Callable[[Any], Any]:
    return together(
        click.option("--write-model", type=OutModel(), help=f"Save {what} in this file."),
        click.option("--model", type=InFile(), help=f"Apply {what} from --write-model, and learn nothing."),
    )


def stored_model(model: Path | None, kind: str, **needed_to_learn: object) -> Model | None:
    """The model to apply, whose settings the options may not contradict, or None if there is one to learn."""
    context = click.get_current_context()
    if model is None:
        if missing := [f"--{name}" for name, value in needed_to_learn.items() if not value]:
            raise InputError(f"give {' and '.join(missing)} to learn from, or else --model")
        return None
    if context.params["write_model"]:
        raise InputError("--model learns nothing, so there is nothing for --write-model to save")
    stored = Model(model, kind)
    for name, value in stored.settings.items():
        is_given = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        if is_given and json.loads(json.dumps(context.params[name])) != value:
            raise InputError(f"{model}: was learned with --{name.replace('_', '-')}={value}, which cannot change now")
    return stored
