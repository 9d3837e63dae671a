"""How the scoring stages walk a trial list."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from spkver.arrays import Floats, Ints, Rows, blocks
from spkver.cli.params import InFile, OutFile, part_option, together
from spkver.cli.progress import progress
from spkver.errors import InputError
from spkver.io.archives import Archive
from spkver.io.trials import Column, Trials, write_scores
from spkver.io.vectors import VectorArchive
from spkver.parts import Part
from spkver.threads import ordered_map

MODEL_BYTES_AT_ONCE = 500 << 20
MOST_MODELS_AT_ONCE = 1024
BLOCK_ITEMS = 256


trial_arguments = together(
    part_option, click.argument("trials", type=InFile()), click.argument("scores", type=OutFile())
)


class Group(NamedTuple):
    """The trials of some models."""

    rows: Ints
    models: Column
    items: Column


class TrialShare:
    """One job's stretch of a trial list. Scores are written in the list's order."""

    def __init__(
        self, path: Path, part: Part, known_models: Collection[str], models_path: object, items: Archive
    ) -> None:
        trials, known = Trials(path), set(known_models)
        if missing := [model for model in trials.models.names if model not in known]:
            raise InputError(f"{models_path}: lacks {len(missing)} model(s) of {path}, first '{missing[0]}'")
        items.require(trials.items.names, path)
        rows = slice((part.number - 1) * len(trials) // part.total, part.number * len(trials) // part.total)
        self.models, self.items = trials.models.take(rows), trials.items.take(rows)
        self.scores = np.zeros(len(self.models.index))

    def groups(self, bytes_per_model: int) -> Iterator[Group]:
        """As many models at a time as memory allows."""
        rows_by_model = self.models.rows_by_name()
        size = min(max(MODEL_BYTES_AT_ONCE // bytes_per_model, 1), MOST_MODELS_AT_ONCE)
        for block in blocks(len(rows_by_model), size):
            rows = np.concatenate(rows_by_model[block])
            yield Group(rows, self.models.take(rows), self.items.take(rows))

    def score_vectors(
        self, vectors: VectorArchive, scorer_for: Callable[[list[str]], Callable[[Rows], Floats]]
    ) -> None:
        """`scorer_for(models)` makes a function from test vectors to their (tests, models) scores."""
        for group in self.groups(4 * vectors.dim + 4):
            self._score_group(group, vectors, scorer_for(group.models.names))

    def _score_group(self, group: Group, vectors: VectorArchive, scorer: Callable[[Rows], Floats]) -> None:
        rows_by_item = group.items.rows_by_name()

        def score_block(block: slice) -> None:
            rows = np.concatenate(rows_by_item[block])
            matrix = scorer(vectors.rows(group.items.names[block]))
            self.scores[group.rows[rows]] = matrix[group.items.index[rows] - block.start, group.models.index[rows]]

        item_blocks = blocks(len(rows_by_item), BLOCK_ITEMS)
        list(progress(ordered_map(score_block, item_blocks), len(item_blocks), "blocks"))

    def write(self, path: Path) -> str:
        write_scores(path, [(self.models, self.items, self.scores)])
        return f"{len(self.scores)} trials of {len(self.models.names)} models and {len(self.items.names)} items"
