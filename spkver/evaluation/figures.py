"""Figures that fit one column of a paper and can be read in grey.

Matplotlib takes half a second to import, so callers import this module only when they draw.
"""

import io
import logging
import warnings
from collections.abc import Mapping, Sequence
from itertools import compress
from statistics import NormalDist
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spkver.arrays import Bools, Floats
from spkver.evaluation.metrics import Curve
from spkver.evaluation.table import broken
from spkver.scoring.evidence import NO_EVIDENCE

FORMATS = ("png", "pdf", "svg")
COLUMN_INCHES = 3.35
MARGINS = (0.5, 0.1, 0.22, 0.4)  # inches left of, right of, above and under each panel
LEGEND_LINE_INCHES, LEGEND_CHARACTERS = 0.155, 44
DET_TICKS = np.array([0.01, 0.1, 0.5, 1, 2, 5, 10, 20, 40, 60, 80, 95])
BLUE, ORANGE = "#0072b2", "#d55e00"
COLORS = ("#000000", BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (6, 1.5, 1, 1.5)), (0, (9, 2)), (0, (3, 1.2, 1, 1.2, 1, 1.2)))
MARKERS = "os^DvPX<"

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # users' names are text, not formulas
        "svg.hashsalt": "spkver",  # the same figure is the same bytes
        "pdf.fonttype": 42,  # TrueType: publishers refuse Type 3
        "font.size": 8,
        "axes.titlesize": 8,
        "axes.titley": 1.0,
        "axes.linewidth": 0.6,
        "xtick.labelsize": 7.5,
        "ytick.labelsize": 7.5,
        "legend.fontsize": 7.5,
        "legend.frameon": False,
        "grid.color": "0.88",
        "grid.linewidth": 0.5,
    }
)


def render(figure: Figure, file_format: str = "png") -> bytes:
    buffer = io.BytesIO()
    undated: Any = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(file_format)
    dots = 300 if figure.get_figwidth() <= COLUMN_INCHES else 150
    with warnings.catch_warnings(record=True) as caught:  # as of letters that the font lacks
        figure.savefig(buffer, format=file_format, dpi=dots, metadata=undated)
    if caught:
        logging.getLogger("spkver").warning("in a figure: %s", caught[0].message)
    return buffer.getvalue()


def line_style(number: int) -> dict[str, Any]:
    """Lines differ in dashes and markers as well as in colour."""
    cycles: dict[str, Sequence[Any]] = {"color": COLORS, "linestyle": DASHES, "marker": MARKERS}
    return {name: cycle[number % len(cycle)] for name, cycle in cycles.items()} | {"linewidth": 1.1, "markersize": 4}


class Panels:
    """A figure of equal panels, each a column wide, with a legend under them where it can cover nothing."""

    def __init__(self, count: int, height: float, legend: Sequence[str], columns: int = 1) -> None:
        self._legend = ["\n".join(broken(label, LEGEND_CHARACTERS)) for label in legend]
        self._legend_columns = 1 if columns == 1 else columns + 1
        left, right, above, under = MARGINS
        pitch, lines = above + height + under, sum(label.count("\n") + 1 for label in self._legend)
        lines = -(-lines // self._legend_columns)
        size = COLUMN_INCHES * columns, -(-count // columns) * pitch + lines * LEGEND_LINE_INCHES + 0.08
        self.figure = Figure(size)
        self.axes: list[Axes] = []
        for row, column in (divmod(number, columns) for number in range(count)):
            corner = column * COLUMN_INCHES + left, size[1] - (row + 1) * pitch + under
            inches = np.array([corner, (COLUMN_INCHES - left - right, height)])
            self.axes.append(self.figure.add_axes(tuple((inches / size).ravel())))
            # Fixed places spare Matplotlib from measuring every tick label.
            self.axes[-1].xaxis.set_label_coords(0.5, -0.23 / height)
            self.axes[-1].yaxis.set_label_coords(-0.35 / inches[1, 0], 0.5)

    def with_legend(self, handles: Sequence[Artist]) -> Figure:
        spacing: dict[str, Any] = {"handlelength": 4, "labelspacing": 0.4, "borderpad": 0}
        self.figure.legend(handles, self._legend, loc="lower center", ncols=self._legend_columns, **spacing)
        return self.figure


def _title(axes: Axes, text: str) -> None:
    lines = broken(text, LEGEND_CHARACTERS)
    axes.set_title(lines[0] + "..." * (len(lines) > 1), pad=4)


def det_figure(curves: Mapping[str, Curve]) -> Figure:
    """DET curves on normal-deviate axes, with a marker at each EER."""
    eers = [curve.eer() for curve in curves.values()]
    percents = DET_TICKS[(min(eers) < 2) | (DET_TICKS >= 0.1)]
    percents = percents[percents <= (40 if max(eers) < 8 else 60 if max(eers) < 20 else 80 if max(eers) < 60 else 95)]
    ticks, tick_labels = _deviates(percents / 100), [f"{percent:g}" for percent in percents]
    legend = [f"{name}, EER {eer:.2f}%" for name, eer in zip(curves, eers, strict=True)]
    panels = Panels(1, COLUMN_INCHES - MARGINS[0] - MARGINS[1], legend)
    (axes,), handles = panels.axes, []
    axes.plot(ticks, ticks, color="0.7", linewidth=0.5)
    for number, (curve, eer) in enumerate(zip(curves.values(), eers, strict=True)):
        miss, false_alarm = _thinned(curve)
        crossing = int(np.count_nonzero(miss < false_alarm))
        x, y = (_deviates(np.insert(rates, crossing, eer / 100)) for rates in (false_alarm, miss))
        handles += axes.plot(x, y, markevery=[crossing], **line_style(number))
    axes.set(xticks=ticks, yticks=ticks, xticklabels=tick_labels, yticklabels=tick_labels)
    axes.set(xlim=ticks[[0, -1]], ylim=ticks[[0, -1]], xlabel="False alarms (%)", ylabel="Misses (%)")
    axes.grid()
    return panels.with_legend(handles)


def _deviates(shares: Floats) -> Floats:
    return np.array([*map(NormalDist().inv_cdf, shares.clip(1e-7, 1 - 1e-7).tolist())])


def _thinned(curve: Curve) -> Curve:
    """Without the corners that lie too close together to be seen."""
    marks = 1 / (1 + np.exp(-np.linspace(-12, 12, 1200)))
    last = len(curve.miss) - 1
    passed = np.append(curve.miss.searchsorted(marks), last + 1 - curve.false_alarm[::-1].searchsorted(marks))
    kept = np.unique(np.concatenate([[0, last], passed - 1, passed]).clip(0, last))
    return Curve(curve.miss[kept], curve.false_alarm[kept])


def distributions_figure(
    panels: Mapping[str, tuple[Floats, Bools]],
    names: Sequence[str] = ("target", "nontarget"),
    x_label: str = "score",
    columns: int = 1,
) -> Figure:
    """For each (values, labels), the densities of the two kinds."""
    present = [any((labels == kind).any() for _, labels in panels.values()) for kind in (True, False)]
    figure = Panels(len(panels), 1.2, [*compress(names, present)], min(columns, len(panels)))
    for axes, (title, (values, labels)) in zip(figure.axes, panels.items(), strict=True):
        handles = _draw_distributions(axes, values, labels, x_label)
        _title(axes, title)
    return figure.with_legend([*compress(handles, present)])


def _draw_distributions(axes: Axes, values: Floats, labels: Bools, x_label: str) -> list[Artist]:
    kinds = [values[kind & (values != NO_EVIDENCE)] for kind in (labels, ~labels)]
    spans = [np.quantile(kind, [0.001, 0.999]) for kind in kinds if len(kind)] or [np.zeros(1)]
    edges = np.histogram_bin_edges(values[:0], 60, (float(np.min(spans)), float(np.max(spans))))
    shares = [np.histogram(kind, edges)[0] / max(len(kind), 1) for kind in kinds]
    axes.set(xlabel=x_label, ylabel="density", yticks=[])
    axes.yaxis.set_label_coords(-0.02, 0.5)
    axes.locator_params("x", nbins=5)
    return [
        axes.stairs(shares[0], edges, fill=True, color=BLUE, alpha=0.4, linewidth=0),
        axes.stairs(shares[1], edges, color=ORANGE, linewidth=1.1),
    ]


def calibration_figure(scores: Floats, labels: Bools, threshold: float) -> Figure:
    """One system's score distributions, beside the log-likelihood ratio that its scores turned out to have."""
    legend = ["target", "nontarget", "threshold at the EER", "observed ratio", "a calibrated system"]
    panels = Panels(2, 1.7, legend, columns=2)
    left, right = panels.axes
    handles = _draw_distributions(left, scores, labels, "score")
    handles.append(left.axvline(threshold, color="0.2", linewidth=0.8, linestyle=":"))
    typical, observed = observed_ratios(scores, labels)
    handles += right.plot(typical, observed, **line_style(0))
    span = [typical.min(), typical.max()] if len(typical) else []
    right.autoscale_view()
    handles += right.plot(span, span, color="0.5", linewidth=1, linestyle="--", scaley=False)
    right.set(xlabel="score", ylabel="log-likelihood ratio")
    right.locator_params(nbins=5, steps=[1, 2, 5, 10])
    right.grid()
    _title(left, "Score distributions")
    _title(right, "Calibration")
    return panels.with_legend(handles)


def observed_ratios(scores: Floats, labels: Bools, bins: int = 16) -> tuple[Floats, Floats]:
    """For bins that hold both kinds of trial: their middle, and the log of the targets' share over the nontargets'."""
    kinds = [np.sort(scores[kind & (scores != NO_EVIDENCE)]) for kind in (labels, ~labels)]
    if not all(map(len, kinds)):
        return np.zeros(0), np.zeros(0)
    # The two kinds overlap in their tails, so that is where the edges go.
    tails = np.geomspace(0.002, 0.9, bins // 2)
    edges = np.unique([np.quantile(kinds[0], tails), np.quantile(kinds[1], 1 - tails)])
    places = np.array([kind.searchsorted(edges) for kind in kinds])
    targets, nontargets = np.diff(places)
    both = (targets >= 3) & (nontargets >= 3)
    ratios = targets[both] / np.count_nonzero(labels) / (nontargets[both] / np.count_nonzero(~labels))
    return (edges[:-1] + edges[1:])[both] / 2, np.log(ratios)
