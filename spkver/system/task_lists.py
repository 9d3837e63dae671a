"""The lists of splits that share a background, merged so that their work is done once, and their cohort."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from spkver.errors import InputError
from spkver.io.lists import read_ids
from spkver.io.task import Task, background_path
from spkver.io.trials import Trials
from spkver.scoring.cohort import choose_cohort


def listed_items(task: Task) -> list[str]:
    """Every item that the task's lists name."""
    items = {item for path in _backgrounds(task) for item in read_ids(path)}
    for split in task.splits:
        items.update(split.trials.items.names, *(split.enroll.get(model, ()) for model in split.trials.models.names))
    return sorted(items)


def _backgrounds(task: Task) -> set[Path]:
    return {background_path(task.folder / split.name) for split in task.splits}


class GroupLists:
    def __init__(self, task: Task, cohort_models: int, cohort_items: int) -> None:
        if len(paths := _backgrounds(task)) > 1:
            raise InputError(
                f"{task.folder}: these splits have different backgrounds; name with --split those that share one"
            )
        self._task, self.background = task, read_ids(paths.pop())
        enrolled = {model: items for split in task.splits for model, items in split.enroll.items()}
        lists = [split.trials for split in task.splits]
        self.models = {model: enrolled[model] for model in sorted({m for own in lists for m in own.models.names})}
        self.trials = [line for own in lists for line in _by_model(own)]
        speakers = dict(zip(self.background, task.speakers_of(self.background), strict=True))
        self.cohort_models, self.cohort_items = choose_cohort(
            speakers, _rough_seconds(task), list(enrolled.values()), cohort_models, cohort_items
        )

    def lines(self) -> dict[str, Iterable[str]]:
        return {
            "items": listed_items(self._task),
            "background": self.background,
            "enroll": (" ".join([model, *items]) for model, items in self.models.items()),
            "trials": self.trials,
            "cohort_enroll": (" ".join([model, *items]) for model, items in self.cohort_models.items()),
            "cohort_items": self.cohort_items,
        }

    def cohort_trials(self) -> dict[str, Iterable[str]]:
        tests = sorted({item for split in self._task.splits for item in split.trials.items.names})
        return {
            "t_trials": (f"{model} {item}" for model in self.cohort_models for item in tests),
            "z_trials": (f"{model} {item}" for model in self.models for item in self.cohort_items),
        }


def _by_model(trials: Trials) -> list[str]:
    """Each model's lines together, so that a job needs few models. A list that has them so keeps its order."""
    first_rows = np.unique(trials.models.index, return_index=True)[1]
    rows = np.argsort(first_rows[trials.models.index], kind="stable")
    return list(map(" ".join, zip(trials.models.values(rows), trials.items.values(rows), strict=True)))


def _rough_seconds(task: Task) -> dict[str, float]:
    if not (task.folder / "data" / "wav.scp").exists():
        return {}
    from spkver.io.data_folder import read_audio_items

    return {key: item.rough_seconds for key, item in read_audio_items(task.folder / "data").items()}
