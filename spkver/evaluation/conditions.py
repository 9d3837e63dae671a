"""Conditions: ways to sort trials into levels, such as by language or by length of speech, and each level's errors."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from spkver.arrays import Bools, Floats, Ints
from spkver.evaluation.metrics import Costs, SortedScores

Levels: TypeAlias = dict[str, Ints]  # the trials of each level

MOST_LEVELS = 30
MOST_NUMBERS = 10  # a condition with more distinct numbers is a measurement, and is cut into ranges
RANGES = 4
UNKNOWN = "?"


def levels_of_words(names: Sequence[str], index: Ints) -> Levels:
    """From each trial's `index` into `names`. The rarest of very many levels are pooled."""
    numbers = np.array([_number(name) for name in names])
    is_numeric = all(name == UNKNOWN for name, number in zip(names, numbers, strict=True) if np.isnan(number))
    if is_numeric and len(names) > MOST_NUMBERS:
        return levels_of_numbers(numbers[index])
    counts = np.bincount(index, minlength=len(names))
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shown, rare = np.split(commonest, [MOST_LEVELS - (len(commonest) > MOST_LEVELS)])
    ordered = shown[np.argsort(numbers[shown])] if is_numeric else np.sort(shown)
    levels: Levels = {names[level]: np.flatnonzero(index == level) for level in ordered}
    return levels | ({f"{len(rare)} others": np.flatnonzero(np.isin(index, rare))} if len(rare) else {})


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return np.nan


def levels_of_numbers(values: Floats) -> Levels:
    """Ranges between round numbers that hold about as many trials each. A value that is not finite is unknown."""
    known = np.isfinite(values)
    quantiles = np.quantile(values[known], np.arange(1, RANGES) / RANGES) if known.any() else np.zeros(0)
    spread = float(np.ptp(quantiles)) if known.any() else 0
    decimals = int(np.ceil(-np.log10(spread / 3))) if spread else 1
    edges = np.unique(quantiles.round(decimals) + 0).tolist()  # adding 0 removes the sign of -0
    names = [f"{low:g} to {high:g}" for low, high in pairwise(edges)]
    names = [f"under {edges[0]:g}", *names, f"{edges[-1]:g} and over", UNKNOWN] if edges else [UNKNOWN]
    index = np.where(known, np.searchsorted(edges, values, "right"), len(names) - 1)
    return {name: rows for level, name in enumerate(names) if len(rows := np.flatnonzero(index == level))}


def by_condition(
    scores: Floats, labels: Bools, conditions: Mapping[str, Levels], threshold: float, costs: Costs
) -> list[dict[str, Any]]:
    """Each level's own EER and minDCF, and its errors at the one `threshold`. NaN where a kind of trial is absent."""
    rows = []
    for condition, levels in conditions.items():
        for level, trials in levels.items():
            own = SortedScores(scores[trials], labels[trials])
            curve = own.curve() if own.target_count and own.nontarget_count else None
            least, (miss, false_alarm) = curve.min_dcf(costs) if curve else np.nan, own.errors(threshold)
            rows.append(
                {
                    "condition": condition,
                    "level": level,
                    "trials": len(trials),
                    "targets": own.target_count,
                    "eer": curve.eer() if curve else np.nan,
                    "min_dcf": least,
                    "min_dcf_normalized": least / costs.default_dcf,
                    "miss_percent": 100 * miss,
                    "false_alarm_percent": 100 * false_alarm,
                }
            )
    return rows
