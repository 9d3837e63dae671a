"""What the stages that measure scores share."""

import json
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from spkver.cli.params import POSITIVE, SHARE, CommaList, InFile, together
from spkver.errors import InputError
from spkver.evaluation.measurement import OperatingPoints
from spkver.evaluation.metrics import NAMED_COSTS
from spkver.io.outputs import output_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

quality_option = click.option("--quality", type=InFile(), help="Items' length of speech and SNR, from detect-speech.")
draws_option = click.option(
    "--draws", type=click.IntRange(20, 100_000), default=1000, help="Resamplings of the speakers."
)


def _several(name: str, kind: click.ParamType[Any], default: str, help: str) -> Callable[[Any], Any]:
    """An option that may be repeated, or given as a,b."""

    def flat(ctx: click.Context, param: click.Parameter, lists: Sequence[Sequence[Any]]) -> list[Any]:
        return [value for values in lists for value in values]

    return click.option(name, type=CommaList(kind), multiple=True, callback=flat, show_default=default, help=help)


false_alarm_option = _several(
    "--false-alarm-rate", SHARE, "0.01", "Give the threshold for these shares of false alarms."
)


def operating_point_options(command: Callable[..., str]) -> Any:
    """Options that reach the command as one argument, `points`. `false_alarm_option` may join them."""
    names = click.Choice(list(NAMED_COSTS), case_sensitive=False)

    @together(
        _several("--operating-point", names, "sre01", f"Priors and costs by name: {', '.join(NAMED_COSTS)}."),
        _several("--p-target", SHARE, "0.01", "Prior of a target. Each one is an operating point."),
        _several("--c-miss", POSITIVE, "10", "Cost of a miss: one, or one for each prior."),
        _several("--c-fa", POSITIVE, "1", "Cost of a false alarm: one, or one for each prior."),
    )
    @wraps(command)
    def with_points(**options: Any) -> str:
        given = [
            options.pop(name, []) for name in ("operating_point", "p_target", "c_miss", "c_fa", "false_alarm_rate")
        ]
        return command(points=OperatingPoints.of(*given), **options)

    return with_points


def system_names(paths: Sequence[Path]) -> list[str]:
    """The files' names without .txt or, where those repeat, their paths."""
    if repeated := [path for number, path in enumerate(paths) if path in paths[:number]]:
        raise InputError(f"{repeated[0]}: is named twice")
    names = [path.name.removesuffix(".txt") for path in paths]
    return names if len(set(names)) == len(names) else [str(path) for path in paths]


def json_line(figures: Any) -> str:
    """JSON has no NaN, so a figure that could not be measured is null."""
    return json.dumps(json.loads(json.dumps(figures), parse_constant=lambda _: None))


def write_figure(path: Path, figure: "Figure") -> None:
    from spkver.evaluation.figures import FORMATS, render

    if (file_format := path.suffix[1:].lower()) not in FORMATS:
        raise InputError(f"{path}: a figure's name must end in .{', .'.join(FORMATS)}")
    with output_file(path) as stream:
        stream.write(render(figure, file_format))
