"""A recipe's settings: the files in conf/, then the user's --config files, then the command line. The last one wins.

A name without a dot belongs to the recipe, and --slurm.NAME to the launcher. --STAGE.OPTION goes to every step of
that stage, and --LABEL.STAGE.OPTION to the steps with that label, in which * stands for anything.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import click

from spkver.errors import InputError
from spkver.io.options import Setting, parse_setting, read_options


class RecipeSettings:
    def __init__(self, default_files: Sequence[Path], words: Sequence[str]) -> None:
        self._default_files, self.words = default_files, words
        shipped = [setting for path in default_files for setting in read_options(path)]
        typed = [parse_setting(word, "command line") for word in words]
        configured = [s for file in typed if file.name == "config" for s in read_options(Path(file.value or ""))]
        given = configured + [setting for setting in typed if setting.name != "config"]
        self.sweeps = [setting.value or "" for setting in given if setting.name == "sweep" and setting.value != ""]
        self._own = {setting.name: setting for setting in shipped if not _is_for_steps(setting)}
        for setting in given:
            if _is_for_steps(setting):
                continue
            if setting.name not in self._own and not re.fullmatch(
                r"(system|fused|embeddings)-[a-z0-9-]+", setting.name
            ):
                raise InputError(
                    f"{setting.where}: the recipe has no setting --{setting.name}. It has {', '.join(self._own)}; "
                    "a stage's options are written --STAGE.OPTION=VALUE"
                )
            self._own[setting.name] = setting
        self.given_for_steps = [setting for setting in given if _is_for_steps(setting)]
        self.for_steps = [setting for setting in shipped if _is_for_steps(setting)] + self.given_for_steps

    def changed(self, options: Sequence[str]) -> "RecipeSettings":
        return RecipeSettings(self._default_files, [*self.words, *options])

    def named(self, prefix: str) -> dict[str, str]:
        """{NAME: value} of the settings --PREFIX-NAME."""
        own = (name for name in self._own if name.startswith(f"{prefix}-"))
        return {name.removeprefix(f"{prefix}-"): self.get(name) or "" for name in own}

    @property
    def variables(self) -> dict[str, str]:
        """The recipe's own settings under their names in the shell."""
        return {name.replace("-", "_"): self.get(name) or "" for name in self._own if "." not in name}

    def get(self, name: str, kind: click.ParamType[Any] = click.STRING) -> Any:
        """None if the setting is empty."""
        _, value, where = self._own[name]
        if value is None:
            raise InputError(f"{where}: --{name} needs a value")
        try:
            return kind.convert(value, None, None) if value != "" else None
        except click.BadParameter as error:
            raise InputError(f"{where}: --{name}: {error.message}") from None

    def for_step(self, label: str, stage: str) -> list[Setting]:
        return [setting for setting in self.for_steps if applies(setting, label, stage)]


def scope(setting: Setting) -> tuple[str, str, str]:
    """(label pattern, stage, option). Labels may hold dots, as align0.3 does."""
    *label, stage, option = setting.name.rsplit(".", 2)
    return "".join(label) or "*", stage, option


def applies(setting: Setting, label: str, stage: str) -> bool:
    pattern, named_stage, _ = scope(setting)
    return named_stage == stage and fnmatchcase(label.replace("_", "-"), pattern)  # as in the names of all settings


def _is_for_steps(setting: Setting) -> bool:
    return "." in setting.name and not setting.name.startswith("slurm.")
