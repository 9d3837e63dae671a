"""The labelled trials that systems are measured on, with what is known of their speakers and items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from spkver.arrays import Bools, Floats, Ints
from spkver.evaluation.conditions import Levels, levels_of_numbers

SPLIT, SEX = "task's split", "model's sex"


class Side(NamedTuple):
    """The models, or the test items, of the trials."""

    names: Sequence[str]
    trial_rows: Ints  # each trial's place in `names`
    speakers: Ints  # each trial's place in the set's `speakers`
    quality: Floats | None = None  # (names, 2): seconds of speech and SNR in dB, or NaN


@dataclass
class TrialSet:
    labels: Bools
    models: Side
    tests: Side
    speakers: Sequence[str]
    conditions: dict[str, Levels] = field(default_factory=dict)

    @property
    def target_speakers(self) -> int:
        return len(np.unique(self.models.speakers[self.labels]))


def quality_of(groups: Sequence[Sequence[str]], table: Mapping[str, tuple[float, float]]) -> Floats:
    """(groups, 2): the seconds of speech in each group of items, and the mean SNR of that speech."""
    seconds, snr = np.array([table.get(item, (np.nan, np.nan)) for items in groups for item in items]).T
    group = np.repeat(np.arange(len(groups)), [len(items) for items in groups])
    total, weighted = np.bincount(group, seconds), np.bincount(group, np.where(seconds > 0, snr, 0) * seconds)
    return np.column_stack([total, weighted / np.where(total > 0, total, np.nan)])


def quality_conditions(whose: str, quality: Floats, trial_rows: Ints) -> dict[str, Levels]:
    names = (f"{whose} speech in seconds", f"{whose} SNR in dB")
    return {name: levels_of_numbers(values[trial_rows]) for name, values in zip(names, quality.T, strict=True)}


def linked_speakers(models: Ints, tests: Ints, labels: Bools, links: Sequence[tuple[int, int]]) -> tuple[Ints, Ints]:
    """The speakers of each trial's two sides, if only the trials are known: what target trials join is one speaker.

    `models` and `tests` are numbers in one series, in which `links` are further pairs of one speaker.
    """
    from scipy.sparse import coo_array, csgraph

    pairs = np.vstack([np.column_stack([models[labels], tests[labels]]), np.array(links, int).reshape(-1, 2)])
    size = max(models.max(), tests.max(), pairs.max()) + 1
    _, speakers = csgraph.connected_components(coo_array((np.ones(len(pairs)), pairs.T), (size, size)), directed=False)
    return speakers[models], speakers[tests]
