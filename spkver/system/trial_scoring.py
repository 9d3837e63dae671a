"""Scoring a list of trials with any back end, in bounded memory, and normalising the scores against a cohort."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from spkver.arrays import Floats, Ints, blocks, is_filled
from spkver.errors import InputError
from spkver.io.archives import Archive
from spkver.io.lists import read_ids
from spkver.io.matching import match_names
from spkver.io.models import Model
from spkver.io.trials import Column, Trials, write_scores
from spkver.io.vectors import VectorArchive
from spkver.parts import Part
from spkver.progress import progress
from spkver.scoring.evidence import as_listed
from spkver.scoring.normalization import cohort_statistics, normalized, require_cohort
from spkver.system.protocols import BackEnd, Examples, Scorer
from spkver.threads import ordered_map

if TYPE_CHECKING:
    from spkver.system.selected_items import SelectedItems

MODEL_BYTES_AT_ONCE = 250 << 20
BLOCK_VALUES = 1 << 20
COHORT_BLOCK = 256  # rows of cohort scores that are held at once


class Models(NamedTuple):
    """Models that are read or trained only when their trials are due."""

    source: object  # for messages
    names: Collection[str]
    rows: Callable[[Sequence[str]], Floats]
    width: int  # about as many values as a row has

    @classmethod
    def stored(cls, model: Model) -> "Models":
        return cls(model.path, dict.fromkeys(model.names), model.rows, model[model.names[0]].size if model.names else 1)


class Tests(NamedTuple):
    archive: Archive
    read: Callable[[Sequence[str]], Examples]
    block: int  # how many are read at once

    @classmethod
    def of_vectors(cls, vectors: VectorArchive) -> "Tests":
        return cls(vectors, vectors.rows, max(128, BLOCK_VALUES // (vectors.dim + 1)))

    @classmethod
    def of_frames(cls, source: "SelectedItems") -> "Tests":
        return cls(source.features, source.read, 8)


@dataclass
class Cohort:
    """Other speakers' `models` for T-norm and `items` for Z-norm, none of them empty. Either may be missing."""

    back_end: BackEnd
    models: Floats | None = None
    items: Examples | None = None
    top: int | None = None

    @classmethod
    def read(
        cls, back_end: BackEnd, tests: Tests, t_norm: Models | None, z_norm: Path | None, top: int | None
    ) -> "Cohort":
        cohort = cls(back_end, top=top)
        if top and not (t_norm or z_norm):
            raise InputError("--top needs --t-norm or --z-norm")
        if t_norm:
            models = t_norm.rows(list(t_norm.names))
            cohort.models = models[is_filled(models)]
            require_cohort(len(cohort.models), top, t_norm.source)
        if z_norm:
            tests.archive.require(keys := read_ids(z_norm), z_norm)
            items = tests.read(keys)
            if isinstance(items, list):
                cohort.items = [item for item in items if len(item.frames)]
                require_cohort(len(cohort.items), top, z_norm)
            else:
                cohort.items = items[is_filled(items)]
                require_cohort(cohort.items.shape[0], top, z_norm)
        return cohort

    @cached_property
    def _scorer(self) -> Scorer:
        assert self.models is not None
        return self.back_end.scorer(self.models)

    def of_tests(self, tests: Examples) -> Floats:
        """(tests, 2): the mean and spread of each test's scores against the cohort's models."""
        return cohort_statistics(self._scorer(tests), self.top)

    def of_models(self, models: Floats) -> Floats:
        """Likewise for each model against the cohort's items."""
        return cohort_statistics(np.ascontiguousarray(self.back_end.scorer(models)(self.items).T), self.top)


def score_list(models: Models, tests: Tests, cohort: Cohort, trials: Path, part: Part, scores: Path) -> str:
    """Write the scores of one job's stretch of a trial list, in the list's order. Returns a line of counts."""
    listed = Trials(trials)
    rows = part.stretch(len(listed))
    tried, items = listed.models.take(rows), listed.items.take(rows)
    model_keys, item_keys = match_names(tried.names, models.names, trials), tests.archive.keys_for(items.names, trials)
    if missing := [name for name in model_keys if name not in models.names]:
        raise InputError(f"{models.source}: lacks {len(missing)} model(s) of {trials}, first '{missing[0]}'")
    values = _scores(models, tests, cohort, Column(model_keys, tried.index), Column(item_keys, items.index))
    write_scores(scores, [(tried, items, as_listed(values))])
    counts = f"{len(values)} trials of {len(tried.names)} models and {len(items.names)} items"
    return f"{counts}, {np.isnan(values).sum()} without evidence"


def _scores(models: Models, tests: Tests, cohort: Cohort, tried: Column, items: Column) -> Floats:
    raw = np.zeros(len(tried.index))
    by_model: list[Floats] = [np.zeros((0, 2))]
    for group in blocks(len(tried.names), max(MODEL_BYTES_AT_ONCE // (4 * models.width), 1)):
        rows = np.flatnonzero((tried.index >= group.start) & (tried.index < group.stop))
        trained = _model_rows(models, tried.names[group])
        raw[rows] = _group_scores(cohort.back_end.scorer(trained), tests, tried.index[rows] - group.start, items, rows)
        if cohort.items is not None:
            by_model += ordered_map(cohort.of_models, (trained[b] for b in blocks(len(trained), COHORT_BLOCK)))
    sides = [np.vstack(by_model)[tried.index]] if cohort.items is not None else []
    if cohort.models is not None and len(raw):
        name_blocks = (items.names[block] for block in blocks(len(items.names), min(tests.block, COHORT_BLOCK)))
        by_test = ordered_map(lambda names: cohort.of_tests(tests.read(names)), name_blocks)
        sides.append(np.vstack(list(by_test))[items.index])
    return normalized(raw, sides)


def _model_rows(models: Models, names: Sequence[str], block: int = 4096) -> Floats:
    """Filled a block at a time, so that working copies stay small beside the result."""
    first = models.rows(names[:block])
    rows = np.resize(first, (len(names), first.shape[1])) if len(names) > block else first
    for later in blocks(len(names), block)[1:]:
        rows[later] = models.rows(names[later])
    return rows


def _group_scores(scorer: Scorer, tests: Tests, model_of: Ints, items: Column, rows: Ints) -> Floats:
    used, test_of = np.unique(items.index[rows], return_inverse=True)
    order, scores = np.argsort(test_of, kind="stable"), np.empty(len(rows))
    ordered = test_of[order]

    def score_block(block: slice) -> None:
        own = order[slice(*ordered.searchsorted([block.start, block.stop]))]
        examples = tests.read([items.names[number] for number in used[block].tolist()])
        scores[own] = scorer(examples, (test_of[own] - block.start, model_of[own]))

    test_blocks = blocks(len(used), tests.block)
    list(progress(ordered_map(score_block, test_blocks), len(test_blocks), "blocks"))
    return scores
