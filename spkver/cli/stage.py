"""What all stages share: --config, whole outputs, a closing line of counts, and errors without tracebacks."""

import copy
import logging
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from spkver.errors import InputError, message_of
from spkver.io.options import Setting, read_options
from spkver.io.outputs import transaction

log = logging.getLogger("spkver")


class Stage(click.Command):
    """A command whose callback returns its closing line of counts."""

    def option(self, name: str) -> click.Option | None:
        options = (param for param in self.params if isinstance(param, click.Option))
        return next((option for option in options if f"--{name}" in option.opts + option.secondary_opts), None)

    def setting(self, name: str, value: str | None, where: str) -> str:
        """The command-line word for one Kaldi-style setting, checked so that an error can say `where` it stands."""
        option = self.option(name)
        if option is None or name == "config":
            raise InputError(f"{where}: {self.name} has no option --{name}; see `spkver {self.name} --help`")
        if value is None and not option.is_flag:
            raise InputError(f"{where}: --{name} needs a value, as in --{name}=VALUE")
        try:
            converted = True if value is None else option.type.convert(value, option, None)
        except click.BadParameter as error:
            raise InputError(f"{where}: --{name}: {error.message}") from None
        if not option.is_flag:
            return f"--{name}={value}"
        return option.opts[0] if converted == (f"--{name}" in option.opts) else option.secondary_opts[0]

    def setting_words(self, settings: Sequence[Setting]) -> list[str]:
        """The last setting of an option wins. An option that takes several values gets all of that setting's file."""
        last = {setting.name: setting for setting in settings}

        def counts(setting: Setting) -> bool:
            option, source = self.option(setting.name), last[setting.name].where.rpartition(":")[0]
            return setting is last[setting.name] or bool(
                option and option.multiple and setting.where.rpartition(":")[0] == source
            )

        return [self.setting(*setting) for setting in settings if counts(setting)]

    def unused(self, params: dict[str, Any]) -> Sequence[str]:
        """The options that cannot change the result of this call, so that a recipe does not run it again for them."""
        return ["mix"] * (self.name == "align-kernel" and not params["wspec"])

    def as_typed(self, args: list[str]) -> dict[str, Any]:
        """Each parameter's words, before its type converts them. Mistakes are left for the real parse to report."""
        params = [copy.copy(param) for param in self.params]
        for param in params:
            param.callback, param.expose_value = None, True
            if not (isinstance(param, click.Option) and param.is_flag):  # its type is what gives a flag its --no- form
                param.type = click.UNPROCESSED
        untyped = click.Command(self.name, params=params)
        untyped.allow_interspersed_args = self.allow_interspersed_args
        return untyped.make_context(self.name, list(args), resilient_parsing=True).params

    def expanded(self, args: list[str]) -> list[str]:
        """The arguments as click knows them, after those of any --config files."""
        args = [self._kaldi_flag(word) for word in args]
        paths = self.as_typed(args)["config"] or ()
        typed = {word[2:].partition("=")[0] for word in args if word.startswith("--")}
        configured = [setting for path in paths for setting in read_options(Path(path))]
        return self.setting_words([setting for setting in configured if setting.name not in typed]) + args

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, self.expanded(args))
        except (InputError, OSError) as error:
            raise click.ClickException(message_of(error)) from None

    def _kaldi_flag(self, word: str) -> str:
        """Kaldi's users type --flag=true and --flag=false."""
        name, equals, value = word.removeprefix("--").partition("=")
        option = self.option(name) if word.startswith("--") and equals else None
        return self.setting(name, value, "command line") if option and option.is_flag else word

    def invoke(self, ctx: click.Context) -> None:
        try:
            with transaction():
                counts = super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `spkver ... | head` expects
        except (InputError, OSError, MemoryError) as error:
            raise click.ClickException(message_of(error)) from None
        if counts:
            log.info("%s", counts)


def stage(callback: Callable[..., str | None]) -> Stage:
    """Make a stage of a module's `command` function. The module gives the name, and its docstring the help."""
    module = sys.modules[callback.__module__]
    return _as_stage(callback, module.__name__.rpartition(".")[2], module.__doc__)


def substage(group: click.Group) -> Callable[[Callable[..., str | None]], None]:
    """Make a stage inside `group`, with the function's name and docstring."""
    return lambda callback: group.add_command(_as_stage(callback, callback.__name__, callback.__doc__))


def _as_stage(callback: Callable[..., str | None], name: str, help: str | None) -> Stage:
    config_help = "Read options from --name=value lines. The command line wins."
    config = click.option("--config", metavar="FILE", multiple=True, expose_value=False, help=config_help)
    return click.command(name.replace("_", "-"), cls=Stage, help=help, context_settings={"show_default": True})(
        config(callback)
    )


def switch(name: str, default: bool, help: str) -> Callable[[Any], Any]:
    """An on/off option: --name and --no-name, or Kaldi's --name=true and --name=false."""
    return click.option(f"--{name}/--no-{name}", default=default, help=help)
