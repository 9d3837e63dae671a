"""What the stages that measure scores share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from spkver.cli.params import POSITIVE, Number, together
from spkver.errors import InputError
from spkver.evaluation.metrics import Costs
from spkver.io.outputs import output_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure


# The fields of `Costs`.
cost_options = together(
    click.option("--p-target", type=Number(0, 1, True, True), default=Costs.p_target, help="Prior of a target."),
    click.option("--c-miss", type=POSITIVE, default=Costs.c_miss, help="Cost of a miss."),
    click.option("--c-fa", type=POSITIVE, default=Costs.c_fa, help="Cost of a false alarm."),
)


def system_names(paths: Sequence[Path]) -> list[str]:
    """The files' names without .txt or, where those repeat, their paths."""
    names = [path.name.removesuffix(".txt") for path in paths]
    return names if len(set(names)) == len(names) else [str(path) for path in paths]


def write_figure(path: Path, figure: "Figure") -> None:
    from spkver.evaluation.figures import FORMATS, render

    if (file_format := path.suffix[1:].lower()) not in FORMATS:
        raise InputError(f"{path}: a figure's name must end in .{', .'.join(FORMATS)}")
    with output_file(path) as stream:
        stream.write(render(figure, file_format))
