"""Prints docs/stages.md from the stages' own help: make docs."""

import click

from spkver.cli.main import spkver


def _sections(command, name, parent):
    context = click.Context(
        command, parent, name, terminal_width=120, show_default=True, help_option_names=["-h", "--help"]
    )
    if parent:
        yield f"## {context.command_path.removeprefix('spkver ')}\n\n```text\n{command.get_help(context)}\n```\n"
    for inner in command.list_commands(context) if isinstance(command, click.Group) else []:
        yield from _sections(command.get_command(context, inner), inner, context)


def reference():
    opening = (
        "# Stages\n\nEach stage's `--help`, gathered by `make docs`. Data go to standard output or to files, "
        "and logs to standard error.\nA stage ends with one line of counts, and leaves no output if it fails.\n"
    )
    return "\n".join([opening, *_sections(spkver, "spkver", None)])


if __name__ == "__main__":
    print(reference(), end="")
