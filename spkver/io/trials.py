"""Trial lists and score lists: a model, an item, and a label, a score or both on each line."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spkver.arrays import Bools, Floats, Ints, blocks, scramble
from spkver.errors import InputError
from spkver.io import layouts
from spkver.io.key_index import KeyIndex, Keys
from spkver.io.lists import Complain, refuse
from spkver.io.matching import match_names
from spkver.io.outputs import output_file
from spkver.io.tables import Block, Table, Words, as_words, word_hashes


@dataclass(frozen=True)
class Column:
    """Ids as their sorted distinct `names`, and for each row an `index` into those."""

    names: list[str]
    index: Ints

    @classmethod
    def of(cls, values: Sequence[str]) -> "Column":
        names = sorted(set(values))
        places = dict(zip(names, range(len(names)), strict=True))
        return cls(names, np.fromiter(map(places.__getitem__, values), np.int32, len(values)))

    @classmethod
    def joined(cls, columns: Sequence["Column"]) -> "Column":
        """One after the other."""
        merged = cls.of([name for column in columns for name in column.names])
        starts = np.cumsum([0, *(len(column.names) for column in columns)])
        parts = [merged.index[start:][column.index] for start, column in zip(starts, columns, strict=False)]
        return cls(merged.names, np.concatenate(parts))

    def renamed(self, names: Sequence[str]) -> "Column":
        """With these in place of its `names`. Several may become one."""
        if names == self.names:
            return self
        merged = Column.of(names)
        return Column(merged.names, merged.index[self.index])

    @cached_property
    def _name_array(self) -> NDArray[np.object_]:
        return np.array(self.names, object)

    def values(self, rows: Ints | slice = slice(None)) -> list[str]:
        values: list[str] = self._name_array[self.index[rows]].tolist()
        return values

    def take(self, rows: Ints | Bools | slice) -> "Column":
        index = self.index[rows]
        used = np.zeros(len(self.names), bool)
        used[index] = True
        return Column(self._name_array[used].tolist(), (np.cumsum(used, dtype=np.int32) - 1)[index])

    def rows_by_name(self) -> list[Ints]:
        """For each name, the rows that have it."""
        ends = np.cumsum(np.bincount(self.index, minlength=len(self.names))).tolist()
        order = np.argsort(self.index, kind="stable")
        return [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    @cached_property
    def rows_of(self) -> dict[str, Ints]:
        return dict(zip(self.names, self.rows_by_name(), strict=True))


def _distinct(words: Words) -> tuple[Words, Ints]:
    """The distinct words, and each word's place among them. Hashes sort much faster than words."""
    hashes, index = np.unique(word_hashes(words), return_inverse=True)
    rows = np.empty(len(hashes), np.intp)
    rows[index] = np.arange(len(words))
    return words[rows], index.astype(np.int32)


def _column(parts: Sequence[tuple[Words, Ints]]) -> Column:
    """From what `_distinct` found in each block."""
    names, index = _distinct(np.concatenate([words for words, _ in parts]))
    order = np.argsort(names, kind="stable")
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    places, starts = places[index], np.cumsum([0, *(len(words) for words, _ in parts)])
    index = np.concatenate([places[start:][own] for start, (_, own) in zip(starts, parts, strict=False)])
    return Column(b" ".join(names[order].tolist()).decode().split(), index)


def _pair_keys(model_hashes: Keys, item_hashes: Keys) -> Keys:
    return scramble(model_hashes) + item_hashes


class _Rows(NamedTuple):
    """Of a list, or of one block. Labels and scores are empty unless they were read."""

    keys: Keys
    labels: Bools
    scores: Floats


class Pairs:
    """What trials and scores share. `keys` stand for (model, item) pairs, and let lists be matched quickly."""

    def __init__(self, path: Path, orders: tuple[str, ...]) -> None:
        self.path = path
        self._table = Table(path)
        self._layout = layouts.find_layout(self._table, orders)

    def _block_rows(self, block: Block) -> _Rows:
        models, items = block.column(self._layout["model"]), layouts.item_words(block, self._layout)
        labels = layouts.block_labels(block, self._layout) if "label" in self._layout else np.zeros(0, bool)
        return _Rows(_pair_keys(word_hashes(models), word_hashes(items)), labels, np.zeros(0))

    def _blocks(self) -> Iterator[_Rows]:
        return self._table.map(self._block_rows)

    @cached_property
    def _rows(self) -> _Rows:
        # A bytearray grows in place, where joining the blocks at the end would hold everything twice.
        keys, labels, scores = buffers = bytearray(), bytearray(), bytearray()
        for rows in self._blocks():
            for buffer, values in zip(buffers, rows, strict=True):
                buffer += values.data
        return _Rows(np.frombuffer(keys, np.uint64), np.frombuffer(labels, bool), np.frombuffer(scores))

    @property
    def keys(self) -> Keys:
        return self._rows.keys

    @property
    def labels(self) -> Bools | None:
        """True for a target trial, or None as a whole if the list has no labels."""
        return self._rows.labels if "label" in self._layout else None

    def __len__(self) -> int:
        return len(self.keys)

    def _columns(self, readers: Sequence[Callable[[Block], Words]]) -> list[Column]:
        parts = self._table.map(lambda block: [_distinct(read(block)) for read in readers]) if readers else ()
        return [_column(own) for own in zip(*parts, strict=True)]

    @cached_property
    def _ids(self) -> list[Column]:
        return self._columns(
            [partial(Block.column, index=self._layout["model"]), partial(layouts.item_words, layout=self._layout)]
        )

    @property
    def models(self) -> Column:
        return self._ids[0]

    @property
    def items(self) -> Column:
        return self._ids[1]

    @cached_property
    def conditions(self) -> dict[str, Column]:
        """The further columns of a table, by their headings. An empty cell is "?"."""
        further = dict(layouts.further_columns(self._table, self._layout))
        columns = self._columns([partial(Block.column, index=index) for index in further.values()])
        return dict(zip(further, columns, strict=True))

    def describe(self, row: int) -> str:
        block, row = self._table.locate(int(row))
        model, item = block.column(self._layout["model"])[row], layouts.item_words(block, self._layout)[row]
        return f"'{model.decode()} {item.decode()}' at {block.where(row)}"

    def places(self, rows: Ints) -> list[str]:
        return [f"{self.path}:{line}" for line in self._table.line_numbers()[rows].tolist()]

    def require_distinct(self, complain: Complain = refuse) -> None:
        ordered = np.sort(self.keys)
        if repeats := np.count_nonzero(ordered[1:] == ordered[:-1]):
            is_repeat = np.ones(len(self), bool)
            is_repeat[np.unique(self.keys, return_index=True)[1]] = False
            complain(f"{self.path}: {repeats} trial(s) are repeated, first {self.describe(int(is_repeat.argmax()))}")


class Trials(Pairs):
    def __init__(self, path: Path, complain: Complain = refuse) -> None:
        super().__init__(path, layouts.TRIAL_ORDERS)
        self._require_trials(complain)

    def _require_trials(self, complain: Complain = refuse) -> None:
        if not len(self):
            raise InputError(f"{self.path}: holds no trials")
        self.require_distinct(complain)

    def renamed(self, models: Sequence[str], items: Sequence[str]) -> "Trials":
        """The same trials, with these in place of `models.names` and `items.names`."""
        if models == self.models.names and items == self.items.names:
            return self
        trials = copy.copy(self)
        trials._ids = [self.models.renamed(models), self.items.renamed(items)]
        hashes = [word_hashes(as_words(column.names))[column.index] for column in trials._ids]
        trials._rows = self._rows._replace(keys=_pair_keys(*hashes))
        trials.require_distinct()
        return trials

    def two_classes(self) -> Bools:
        """The labels, which a metric needs of both kinds."""
        if self.labels is None:
            raise InputError(f"{self.path}: has no labels, so there is nothing to measure")
        if self.labels.all() or not self.labels.any():
            kind = "target" if self.labels[0] else "nontarget"
            raise InputError(
                f"{self.path}: all {len(self)} trials are {kind}, first {self.describe(0)}; both kinds are needed"
            )
        return self.labels


class Scores(Pairs):
    """The lines are read when they are first needed, so that `of` holds only one block of them at a time."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, layouts.SCORE_ORDERS)
        if "score" not in self._layout:
            raise InputError(f"{self._table.first_place}: expected 'model item score', found no score")

    def _block_rows(self, block: Block) -> _Rows:
        return super()._block_rows(block)._replace(scores=layouts.block_scores(block, self._layout))

    def _blocks(self) -> Iterator[_Rows]:
        if "_rows" in vars(self):
            yield self._rows
            return
        before, first, count = 0, 0, 0
        for rows in super()._blocks():
            if len(bad := np.flatnonzero(~np.isfinite(rows.scores))):
                first, count = first if count else before + bad[0], count + len(bad)
            before += len(rows.keys)
            yield rows
        if count:
            raise InputError(f"{self.path}: {count} score(s) are NaN or infinite, first {self.describe(first)}")

    @property
    def values(self) -> Floats:
        return self._rows.scores

    def as_trials(self) -> Trials:
        """The scored pairs as a trial list, with their labels and conditions."""
        trials = Trials.__new__(Trials)
        trials.path, trials._table, trials._layout, trials._rows = self.path, self._table, self._layout, self._rows
        trials._require_trials()
        return trials

    def of(self, trials: Trials) -> Floats:
        """The score of each trial. Scores of other trials may be present."""
        return self.values if vars(self).get("_rows") is trials._rows else scores_of(trials, [self])


def _look_up(splits: Sequence[Trials], lists: Sequence[Scores]) -> tuple[Floats, Bools]:
    """(each trial's score, whether it has one)"""
    keys = splits[0].keys if len(splits) == 1 else np.concatenate([trials.keys for trials in splits])
    labels = np.concatenate([np.full(len(one), -1, np.int8) if one.labels is None else one.labels for one in splits])
    index, values, found = KeyIndex(keys), np.zeros(len(keys)), np.zeros(len(keys), bool)
    for scores in reversed(lists):
        in_list, matches, before, disagreeing = np.zeros(len(keys), bool), 0, 0, []
        for block in scores._blocks():
            own, rows = index.find(block.keys)
            values[rows], in_list[rows] = (matched := block.scores[own]), True
            if len(block.labels):
                disagreeing.append(before + np.arange(len(block.keys))[own][labels[rows] == ~block.labels[own]])
            matches, before = matches + len(matched), before + len(block.keys)
        if matches > np.count_nonzero(in_list):
            scores.require_distinct()
        if disagreeing and len(wrong := np.concatenate(disagreeing)):
            names = ", ".join(str(trials.path) for trials in splits)
            raise InputError(
                f"{scores.path}: {len(wrong)} label(s) disagree with {names}, first {scores.describe(wrong.min())}"
            )
        found |= in_list
    return values, found


def scores_of(trials: Trials | Sequence[Trials], lists: Sequence[Scores]) -> Floats:
    """The score of each trial, of one list or of several in turn, from the first of `lists` that has it."""
    splits = [trials] if isinstance(trials, Trials) else trials
    values, found = _look_up(splits, lists)
    if not found.all():
        models = {name for scores in lists for name in scores.models.names}
        items = {name for scores in lists for name in scores.items.names}
        splits = [
            one.renamed(match_names(one.models.names, models, one.path), match_names(one.items.names, items, one.path))
            for one in splits
        ]
        # Split by split, since two of them may hold the same trial.
        results = [_look_up([one], lists) for one in splits]
        for one, (_, found) in zip(splits, results, strict=True):
            if not found.all():
                names, missing = ", ".join(str(scores.path) for scores in lists), np.count_nonzero(~found)
                raise InputError(
                    f"{names}: {missing} trial(s) have no score, first {one.describe(int(found.argmin()))}"
                )
        values = np.concatenate([values for values, _ in results])
    return values


def write_scores(path: Path, lists: Iterable[tuple[Column, Column, Floats]]) -> None:
    """Write (models, items, scores) lists one after the other."""
    with output_file(path) as stream:
        for models, items, scores in lists:
            if not np.isfinite(scores).all():
                raise InputError(f"{path}: a score is not finite; are the input's values of a sensible size?")
            for rows in blocks(len(scores), 1 << 14):
                fields: list[object] = [None] * (3 * (rows.stop - rows.start))
                fields[::3], fields[1::3], fields[2::3] = models.values(rows), items.values(rows), scores[rows].tolist()
                stream.write(("%s %s %.7g\n" * (len(fields) // 3) % tuple(fields)).encode())
