"""Sweeps: each system's results over the values of one setting, or over a grid of several."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from matplotlib.figure import Figure

from spkver.errors import InputError
from spkver.evaluation import figures, tables
from spkver.evaluation.measurement import OperatingPoints
from spkver.evaluation.results import Result, paired_difference
from spkver.evaluation.table import Table, latex_document, tab_separated

FILES = ("sweep.txt", "sweep.tsv", "sweep.tex")
UNSET = "default"
METRICS = {"eer": "EER %", "min_dcf": "minDCF"}
FLAT_FIGURES = (
    *("eer", "eer_low", "eer_high", "min_dcf", "min_dcf_low", "min_dcf_high", "min_dcf_normalized"),
    *("p_target", "c_miss", "c_fa", "trials", "targets", "no_evidence"),
)


class Point(NamedTuple):
    system: str
    values: tuple[str, ...]  # one for each setting of the sweep


def parse_points(names: Sequence[str]) -> tuple[list[str], dict[str, Point]]:
    """The settings, and in order the point of each name `SYSTEM,setting=value,...`, with percent-encoded values."""
    parsed: dict[str, tuple[str, dict[str, str]]] = {}
    for name in names:
        system, *words = name.split(",")
        given = {setting: unquote(value) for setting, _, value in (word.partition("=") for word in words)}
        if not system or len(given) < len(words) or not all(re.match("[^=]+=", word) for word in words):
            raise InputError(f"{name}: expected a name such as gmm,train-ubm.components=64, with each setting once")
        if (system, given) in parsed.values():
            raise InputError(f"{name}: two score files are of this point")
        parsed[name] = system, given
    settings = list(dict.fromkeys(setting for _, given in parsed.values() for setting in given))
    if not settings:
        raise InputError(f"{names[0]}: no file's name has a setting, as gmm,train-ubm.components=64.txt has")
    points = {name: Point(system, tuple(own.get(s, UNSET) for s in settings)) for name, (system, own) in parsed.items()}
    systems = [point.system for point in points.values()]
    ordered = sorted(points, key=lambda name: (systems.index(points[name].system), *map(_rank, points[name].values)))
    return settings, {name: points[name] for name in ordered}


def _rank(value: str) -> tuple[float, str]:
    """Numbers by size, then words."""
    return float(value) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", value, re.IGNORECASE) else np.inf, value


@dataclass
class Sweep:
    settings: Sequence[str]
    points: Mapping[str, Point]
    # For each set of trials, by the points' names. The first set chooses, the second is all the rest, and any others
    # are parts of that.
    results: Mapping[str, Mapping[str, Result]]
    operating_points: OperatingPoints
    metric: str = "eer"

    def __post_init__(self) -> None:
        (self._first, choosing), *self._held_out = self.results.items()
        self._costs = self.operating_points.costs[0]
        self.best: dict[str, str] = {}  # of each system
        for name in sorted(self.points, key=lambda name: choosing[name].figures[self.metric]):
            self.best.setdefault(self.points[name].system, name)

    def files(self) -> dict[str, list[str]]:
        shown = [*self._choice_tables(), *map(self._table, [*self.results][:2])]
        rows = [
            {"system": point.system, **dict(zip(self.settings, point.values, strict=True)), "split": trials}
            | {"chosen": int(name in self.best.values())}
            | {figure: results[name].figures[figure] for figure in FLAT_FIGURES}
            for trials, results in self.results.items()
            for name, point in self.points.items()
        ]
        text = ["\n\n".join(table.as_text() for table in shown)]
        return dict(zip(FILES, (text, tab_separated(rows), latex_document(shown)), strict=True))

    def _cells(self, name: str, trials: str) -> list[str]:
        own = self.results[trials][name].figures
        return [*tables.eer_cells(own), *tables.dcf_cells(own, self._costs)]

    def _choice_tables(self) -> Iterator[Table]:
        chosen = [(name, point) for name, point in self.points.items() if name in self.best.values()]
        rows = [
            [point.system, *point.values, split, *self._cells(name, split)]
            for name, point in chosen
            for split, _ in self._held_out
        ]
        header = ["system", *self.settings, "split", "EER %", "95% interval", "minDCF", "normalised"]
        title = f"Chosen by {METRICS[self.metric].rstrip(' %')} on {self._first}, and measured on the other splits"
        if rows:
            note = f"minDCF is at {self._costs}. {tables.INTERVALS}"
            yield Table(title, header, rows, note, len(self.settings) + 2)

    def _table(self, trials: str) -> Table:
        results, rows = self.results[trials], []
        mark, decimals = "chosen" if self._held_out else "best", 2 if self.metric == "eer" else self._costs.decimals
        for name, point in self.points.items():
            best = self.best[point.system]
            found = paired_difference(results[name], results[best], self.operating_points)[self.metric]
            difference = [mark, ""] if name == best else tables.difference_cells(found, decimals)[:2]
            rows.append([point.system, *point.values, *self._cells(name, trials), *difference])
        header = ["system", *self.settings, "EER %", "95% interval", "minDCF", "normalised"]
        header += [f"{METRICS[self.metric]} less {mark}", "95% interval"]
        note = f"minDCF is at {self._costs}. {tables.INTERVALS}"
        if trials == self._first:
            note += f" The {mark} point was picked on these trials, so its figures here are optimistic."
        return Table(f"Every point on {trials}", header, rows, note, len(self.settings) + 1)

    def figure(self) -> Figure:
        """The setting with the most values runs along the axis, and the others make the lines."""
        columns = [sorted(set(own), key=_rank) for own in zip(*(p.values for p in self.points.values()), strict=True)]
        along = max(range(len(columns)), key=lambda column: len(columns[column]))
        lines: dict[str, list[str]] = {}
        for name, point in self.points.items():
            others = (f"{s}={v}" for s, v in zip(self.settings, point.values, strict=True) if s != self.settings[along])
            lines.setdefault(", ".join([point.system, *others]), []).append(name)
        unit, y_label = (1, "EER (%)") if self.metric == "eer" else (self._costs.default_dcf, "normalised minDCF")
        legend = [*lines, f"chosen on {self._first}"] if self._held_out else [*lines]
        panels = figures.Panels(min(len(self.results), 2), 1.6, legend)
        for axes, (trials, results) in zip(panels.axes, self.results.items(), strict=False):
            handles: list[Any] = []
            chosen = []
            for number, names in enumerate(lines.values()):
                shift = 0.3 * ((number + 0.5) / len(lines) - 0.5)  # keeps the intervals apart
                x = [columns[along].index(self.points[name].values[along]) + shift for name in names]
                y, low, high = (
                    [results[name].figures[self.metric + end] / unit for name in names] for end in ("", "_low", "_high")
                )
                style = figures.line_style(number)
                axes.vlines(x, low, high, color=style["color"], linewidth=0.6)
                handles += axes.plot(x, y, **style)
                chosen += [(x[place], y[place]) for place, name in enumerate(names) if name in self.best.values()]
            if self._held_out:
                handles += axes.plot(*zip(*chosen, strict=True), "o", color="k", ms=9, fillstyle="none", mew=0.7)
            crowded = len(columns[along]) * max(map(len, columns[along])) / figures.LEGEND_CHARACTERS
            axes.set_xticks(range(len(columns[along])), columns[along], size=max(5, 7.5 / max(crowded, 1)))
            axes.set(xlim=(-0.5, len(columns[along]) - 0.5), xlabel=self.settings[along], ylabel=y_label)
            axes.set_title(f"{trials}, with 95% intervals", pad=4)
            axes.locator_params("y", nbins=7, steps=[1, 2, 5, 10])
            axes.grid(axis="y")
        return panels.with_legend(handles)
