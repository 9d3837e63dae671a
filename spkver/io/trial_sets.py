"""From a task folder or a plain list to the trials that systems are measured on."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from spkver.arrays import Bools, Floats
from spkver.errors import InputError
from spkver.evaluation.conditions import Levels, levels_of_words
from spkver.evaluation.trial_set import SEX, SPLIT, Side, TrialSet, linked_speakers, quality_conditions, quality_of
from spkver.io.lists import read_utt2spk
from spkver.io.quality import read_quality
from spkver.io.task import Task, item_condition
from spkver.io.trials import Column, Trials


def task_trials(task: Task, chosen: Bools, quality: Path | None = None, with_conditions: bool = False) -> TrialSet:
    """The `chosen` trials, which are whole splits that have labels."""
    numbered = [(number, one) for number, one in enumerate(task.splits) if chosen[task.split_index == number].any()]
    splits = [split for _, split in numbered]
    if not splits:
        raise InputError(f"{task.folder}: its trials have no labels")
    labels = np.concatenate([split.trials.two_classes() for split in splits])
    # Two splits may each have a model of one name.
    starts = np.cumsum([0, *(len(split.trials.models.names) for split in splits)])
    model_rows = np.concatenate([start + one.trials.models.index for start, one in zip(starts, splits, strict=False)])
    model_names = [name for split in splits for name in split.trials.models.names]
    items = Column.joined([split.trials.items for split in splits])
    models = Side(model_names, model_rows, task.model_speakers[chosen])
    trials = TrialSet(labels, models, Side(items.names, items.index, task.test_speakers[chosen]), task.speakers)
    if with_conditions:
        split_index = task.split_index[chosen]
        trials.conditions[SPLIT] = {one.name: np.flatnonzero(split_index == number) for number, one in numbered}
        sexes: Levels = {
            {"f": "female", "m": "male"}[sex]: np.flatnonzero(own[chosen]) for sex, own in task.sexes.items()
        }
        trials.conditions[SEX] = sexes
        trials.conditions |= _levels({name: column.take(chosen) for name, column in task.conditions.items()})
    if quality:
        table = read_quality(quality)
        enrolments = [split.enroll[name] for split in splits for name in split.trials.models.names]
        of_tests, of_models = _item_quality(items, table, quality), quality_of(enrolments, table)
        trials.tests, trials.models = trials.tests._replace(quality=of_tests), models._replace(quality=of_models)
        trials.conditions |= quality_conditions("test", of_tests, items.index)
        trials.conditions |= quality_conditions("model", of_models, model_rows)
    return trials


def list_trials(trials: Trials, utt2spk: Path | None) -> TrialSet:
    """Speakers are known from the target trials, and from `utt2spk` for the items and models that it names."""
    labels, models, items = trials.two_classes(), trials.models, trials.items
    names, table = [*models.names, *items.names], read_utt2spk(utt2spk) if utt2spk else {}
    if utt2spk and table.keys().isdisjoint(names):
        raise InputError(f"{utt2spk}: has no item of {trials.path}, such as '{items.names[0]}'")
    first_of: dict[str, int] = {}
    links = [(row, first_of.setdefault(table[name], row)) for row, name in enumerate(names) if name in table]
    of_models, of_tests = linked_speakers(models.index, len(models.names) + items.index, labels, links)
    return TrialSet(labels, Side(models.names, models.index, of_models), Side(items.names, items.index, of_tests), [])


def list_conditions(trials: Trials, files: Sequence[Path], quality: Path | None) -> dict[str, Levels]:
    """The list's further columns, what each file says of the test items, and their quality."""
    conditions = _levels(trials.conditions | {path.name: item_condition(path, trials.items) for path in files})
    if quality:
        of_tests = _item_quality(trials.items, read_quality(quality), quality)
        conditions |= quality_conditions("test", of_tests, trials.items.index)
    return conditions


def _levels(columns: Mapping[str, Column]) -> dict[str, Levels]:
    return {name: levels_of_words(column.names, column.index) for name, column in columns.items()}


def _item_quality(items: Column, table: Mapping[str, tuple[float, float]], path: Path) -> Floats:
    if table.keys().isdisjoint(items.names):
        raise InputError(f"{path}: has none of the test items, such as '{items.names[0]}'")
    return quality_of([[item] for item in items.names], table)
