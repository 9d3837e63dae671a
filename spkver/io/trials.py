"""Trial lists and score lists: a model, an item, and a label or a score on each line."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spkver.arrays import Bools, Floats, Ints, blocks, scramble
from spkver.errors import InputError
from spkver.io.lists import Complain, refuse
from spkver.io.outputs import output_file
from spkver.io.tables import Block, Table, Words, word_hashes

TARGET_LABELS = (b"target", b"tgt", b"1", b"true")
NONTARGET_LABELS = (b"nontarget", b"imp", b"0", b"false", b"non-target", b"impostor")
HEADINGS = {
    "model": r"(model|enroll?(ment)?|speaker)(id|name)?",
    "item": r"(test)?(item|test|segment|utt(erance)?)(id|name)?",
    "label": r"label|key|answer|target(type)?|istarget",
    "score": r"scores?|llr",
}


@dataclass(frozen=True)
class Column:
    """Ids as their sorted distinct `names`, and for each row an `index` into those."""

    names: list[str]
    index: Ints

    def values(self, rows: Ints | slice = slice(None)) -> list[str]:
        return [self.names[position] for position in self.index[rows].tolist()]

    def take(self, rows: Ints | Bools | slice) -> "Column":
        used, index = np.unique(self.index[rows], return_inverse=True)
        return Column([self.names[position] for position in used], index)

    def rows_by_name(self) -> list[Ints]:
        """For each name, the rows that have it."""
        ends = np.cumsum(np.bincount(self.index, minlength=len(self.names)))
        return [*np.split(np.argsort(self.index, kind="stable"), ends)[:-1]]

    @cached_property
    def rows_of(self) -> dict[str, Ints]:
        return dict(zip(self.names, self.rows_by_name(), strict=True))


class Pairs:
    """What trials and scores share. `keys` stand for (model, item) pairs, and let lists be matched quickly."""

    def __init__(self, path: Path, third: str) -> None:
        self.path = path
        self._table = Table(path)
        self._columns = self._header() or self._bare_columns(third)
        self.keys: NDArray[np.uint64]

    def _header(self) -> dict[str, int] | None:
        headings = [re.sub(r"[\W_]", "", field.lower()) for field in self._table.first_fields]
        columns = {
            role: index
            for index, heading in reversed(list(enumerate(headings)))
            for role, pattern in HEADINGS.items()
            if re.fullmatch(pattern, heading)
        }
        if (
            "model" not in columns
            or "item" not in columns
            or any(_is_number(field) for field in self._table.first_fields)
        ):
            return None
        self._table.skip_header()
        return columns

    def _bare_columns(self, third: str) -> dict[str, int]:
        if self._table.width not in (0, 2, 3):
            found = f"found {self._table.width} field(s)"
            raise InputError(f"{self._table.first_place}: expected 'model item {third}' or such a header, {found}")
        self._table.width = self._table.width or 3
        return dict(zip(("model", "item", third), range(self._table.width), strict=False))

    def _block_keys(self, block: Block) -> NDArray[np.uint64]:
        models, items = (word_hashes(block.column(self._columns[role])) for role in ("model", "item"))
        return scramble(models) + items

    def __len__(self) -> int:
        return len(self.keys)

    def _column(self, role: str) -> Column:
        def distinct(block: Block) -> tuple[Words, Ints]:
            words = block.column(self._columns[role])
            _, first, index = np.unique(word_hashes(words), return_index=True, return_inverse=True)
            return words[first], index

        parts = self._table.map(distinct)
        names = np.unique(np.concatenate([words for words, _ in parts]))
        index = np.concatenate([np.searchsorted(names, words).astype(np.int32)[index] for words, index in parts])
        return Column([name.decode() for name in names.tolist()], index)

    @cached_property
    def models(self) -> Column:
        return self._column("model")

    @cached_property
    def items(self) -> Column:
        return self._column("item")

    def describe(self, row: int) -> str:
        where, fields = self._table.locate(int(row))
        return f"'{fields[self._columns['model']]} {fields[self._columns['item']]}' at {where}"

    def places(self, rows: Ints) -> list[str]:
        return [f"{self.path}:{line}" for line in self._table.line_numbers()[rows].tolist()]

    def require_distinct(self, complain: Complain = refuse) -> None:
        ordered = np.sort(self.keys)
        if repeats := np.count_nonzero(ordered[1:] == ordered[:-1]):
            is_repeat = np.ones(len(self), bool)
            is_repeat[np.unique(self.keys, return_index=True)[1]] = False
            complain(f"{self.path}: {repeats} trial(s) are repeated, first {self.describe(int(is_repeat.argmax()))}")


class Trials(Pairs):
    """`labels` is True for a target trial, or None as a whole if the list has no labels."""

    def __init__(self, path: Path, complain: Complain = refuse) -> None:
        super().__init__(path, "label")
        labelled = "label" in self._columns
        parts = self._table.map(
            lambda block: (self._block_keys(block), self._block_labels(block) if labelled else None)
        )
        self.keys = np.concatenate([keys for keys, _ in parts])
        self.labels: Bools | None = np.concatenate([labels for _, labels in parts]) if labelled else None
        if not len(self):
            raise InputError(f"{path}: holds no trials")
        self.require_distinct(complain)

    def _bare_columns(self, third: str) -> dict[str, int]:
        columns = super()._bare_columns(third)
        fields = [field.lower().encode() for field in self._table.first_fields]
        if len(fields) != 3 or fields[0] not in TARGET_LABELS + NONTARGET_LABELS:
            return columns
        # Ids can be 0 and 1 too, so the whole of both outer columns decides.
        first, last = (all(self._table.map(lambda block: _all_labels(block.column(i)))) for i in (0, 2))  # noqa: B023
        if first and last and fields[0].isdigit() == fields[2].isdigit():
            raise InputError(
                f"{self.path}: the first and last columns could both be labels; add the header 'model item label'"
            )
        label_leads = first and not (last and fields[0].isdigit())
        return {"label": 0, "model": 1, "item": 2} if label_leads else columns

    def _block_labels(self, block: Block) -> Bools:
        words = block.column(self._columns["label"])
        target, known = _labels(words)
        if not known.all():
            row = int(known.argmin())
            raise InputError(
                f"{block.where(row)}: '{words[row].decode()}' is not a label; write target or nontarget, "
                "or add the header 'model item label' in the order of the columns"
            )
        return target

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


def _labels(words: Words) -> tuple[Bools, Bools]:
    """(is a target label, is any label). A list uses few spellings, so each is looked up once."""
    target, known = np.zeros(len(words), bool), np.zeros(len(words), bool)
    hashes = word_hashes(words)
    while not known.all():
        row = known.argmin()
        if words[row].lower() not in TARGET_LABELS + NONTARGET_LABELS:
            break
        known |= (same := hashes == hashes[row])
        if words[row].lower() in TARGET_LABELS:
            target |= same
    return target, known


def _all_labels(words: Words) -> bool:
    return bool(_labels(words)[1].all())


class Scores(Pairs):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "score")
        if "score" not in self._columns:
            raise InputError(f"{self._table.first_place}: expected 'model item score', found no score")
        parts = self._table.map(lambda block: (self._block_keys(block), self._block_scores(block)))
        self.keys = np.concatenate([keys for keys, _ in parts])
        self.values: Floats = np.concatenate([values for _, values in parts])
        if len(bad := np.flatnonzero(~np.isfinite(self.values))):
            raise InputError(f"{path}: {len(bad)} score(s) are NaN or infinite, first {self.describe(bad[0])}")

    def _block_scores(self, block: Block) -> Floats:
        words = block.column(self._columns["score"])
        try:
            return words.astype(np.float64)
        except ValueError:
            row = next(row for row, word in enumerate(words) if not _is_number(word))
            raise InputError(f"{block.where(row)}: '{words[row].decode()}' is not a score such as -0.25") from None

    def of(self, trials: Trials) -> Floats:
        """The score of each trial. Scores of other trials may be present."""
        return scores_of(trials, [self])


def _is_number(word: bytes | str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


def scores_of(trials: Trials, lists: Sequence[Scores]) -> Floats:
    """The score of each trial, from the first of `lists` that has it."""
    if np.array_equal(lists[0].keys, trials.keys):
        return lists[0].values
    found, values = np.zeros(len(trials), bool), np.zeros(len(trials))
    for scores in reversed([scores for scores in lists if len(scores)]):
        scores.require_distinct()
        order, trial_order = np.argsort(scores.keys), np.argsort(trials.keys)
        rows = order[np.searchsorted(scores.keys[order], trials.keys[trial_order]).clip(max=len(order) - 1)]
        hit = scores.keys[rows] == trials.keys[trial_order]
        found[trial_order[hit]], values[trial_order[hit]] = True, scores.values[rows[hit]]
    if not found.all():
        names, missing = ", ".join(str(scores.path) for scores in lists), np.count_nonzero(~found)
        raise InputError(f"{names}: {missing} trial(s) have no score, first {trials.describe(int(found.argmin()))}")
    return values


def write_scores(path: Path, lists: Iterable[tuple[Column, Column, Floats]]) -> None:
    """Write (models, items, scores) lists one after the other."""
    with output_file(path) as stream:
        for models, items, scores in lists:
            if not np.isfinite(scores).all():
                raise InputError(f"{path}: a score is not finite; are the input's values of a sensible size?")
            for rows in blocks(len(scores), 1 << 16):
                lines = zip(models.values(rows), items.values(rows), scores[rows].tolist(), strict=True)
                stream.write("".join([f"{model} {item} {score:.7g}\n" for model, item, score in lines]).encode())
