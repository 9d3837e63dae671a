"""Figures. Matplotlib takes half a second to import, so callers import this module only when they draw."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

from spkver.arrays import Bools, Floats
from spkver.evaluation.metrics import Curve

FORMATS = ("png", "pdf", "svg")
DET_TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 40, 60]
BLUE, ORANGE = "#0072b2", "#d55e00"

# Users' names are text, not formulas, and the same figure is the same bytes.
matplotlib.rcParams.update({"text.parse_math": False, "svg.hashsalt": "spkver", "font.size": 9})


def render(figure: Figure, file_format: str = "png") -> bytes:
    buffer = io.BytesIO()
    undated: Any = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(file_format)
    figure.savefig(buffer, format=file_format, dpi=120, metadata=undated)
    return buffer.getvalue()


def det_figure(curves: Mapping[str, Curve]) -> Figure:
    """DET curves on normal-deviate axes, with a dot at each EER."""
    figure = Figure((6, 6))
    axes = figure.add_axes((0.1, 0.09, 0.87, 0.87))

    def deviates(shares: Any) -> Any:
        return ndtri(np.clip(shares, 1e-7, 1 - 1e-7))

    lines = []
    for number, curve in enumerate(curves.values()):
        (line,) = axes.plot(
            deviates(curve.false_alarm), deviates(curve.miss), ["-", "--", ":"][number // 10 % 3], lw=1.3
        )
        axes.plot(*[deviates(curve.eer() / 100)] * 2, "o", ms=4, color=line.get_color())
        lines.append(line)
    ticks, tick_labels = deviates(np.array(DET_TICKS) / 100), [f"{tick:g}" for tick in DET_TICKS]
    axes.plot(ticks, ticks, color="0.7", lw=0.6)
    axes.set(xticks=ticks, yticks=ticks, xticklabels=tick_labels, yticklabels=tick_labels)
    axes.set(
        xlim=ticks[[0, -1]], ylim=ticks[[0, -1]], xlabel="False alarm probability (%)", ylabel="Miss probability (%)"
    )
    axes.grid(color="0.9")
    axes.legend(lines, [f"{name} (EER {curve.eer():.2f}%)" for name, curve in curves.items()], loc="upper right")
    return figure


def distributions_figure(
    panels: Mapping[str, tuple[Floats, Bools]], names: Sequence[str] = ("target", "nontarget"), x_label: str = "score"
) -> Figure:
    """For each (values, labels), the densities of the two kinds."""
    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    figure = Figure((4 * columns, 2.8 * rows))
    figure.subplots_adjust(0.05 / columns, 0.18 / rows, 1 - 0.05 / columns, 1 - 0.11 / rows, wspace=0.1, hspace=0.45)
    for number, (title, (values, labels)) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number, title=title, xlabel=x_label, yticks=[])
        kinds = [kind for kind in zip((labels, ~labels), names, (BLUE, ORANGE), strict=True) if kind[0].any()]
        spans = [np.quantile(values[kind], [0.001, 0.999]) for kind, _, _ in kinds]
        edges = np.histogram_bin_edges(values[:0], 60, (float(np.min(spans)), float(np.max(spans))))
        for kind, name, color in kinds:
            axes.stairs(
                np.histogram(values[kind], edges)[0] / kind.sum(), edges, fill=True, alpha=0.55, color=color, label=name
            )
        if number == 1:
            axes.legend()
    return figure
