"""The NIST 2001 one-speaker detection release (LDC2002S34). Its layout is from memory, so it is read strictly."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path

from spkver.corpora.finding import find_files
from spkver.corpora.rows import read_words
from spkver.corpora.task_writer import Split, TaskDraft
from spkver.errors import InputError
from spkver.io.layouts import NONTARGET_LABELS, TARGET_LABELS
from spkver.io.lists import read_utt2spk
from spkver.io.task import SEXES

SEX_WORDS = SEXES | {"females": "f", "males": "m"}
LABELS = {label.decode(): label in TARGET_LABELS for label in TARGET_LABELS + NONTARGET_LABELS}

Pair = tuple[str, str]  # model, test
Row = tuple[str, list[str]]  # file and line, words


def _id(word: str) -> str:
    return word.rpartition("/")[2].lower().removesuffix(".sph")


def development_folders(source: Path) -> list[Path]:
    found = {parent for path in find_files(source, (".sph",)) for parent in path.relative_to(source).parents}
    return [source / folder for folder in sorted(found) if folder.name.lower().startswith("dev")]


def prepare_nist2001(
    audio: Sequence[Path],
    indexes: Sequence[Path],
    key: Path | None,
    background: Sequence[Path],
    background_speakers: Path | None,
) -> TaskDraft:
    """An index line has a test segment and then its hypothesised targets. Each is a SPHERE file named by its id."""
    draft = TaskDraft()
    development, evaluation = (
        {path.resolve(): path for folder in folders for path in find_files(folder, (".sph",), draft.left_out)}
        for folders in (background, audio)
    )
    if not development:
        raise InputError("found no development data to use as the background; name its folder with --background")
    files: dict[str, list[Path]] = {}
    for real, path in evaluation.items():
        if real not in development:
            files.setdefault(_id(path.name), []).append(path)
    pairs = _read_indexes(indexes, files)
    models, tests = ({pair[side] for pair in pairs} for side in (0, 1))
    for name, paths in files.items():
        if name in models or name in tests:
            draft.add_audio(name, paths[0])
            draft.data["utt2spk"][name] = name
        else:
            for path in paths:
                draft.left_out.add(path, "no index names it")
    labels: Mapping[Pair, bool | None] = dict.fromkeys(pairs)
    if key:
        labels = _read_key(key, pairs, models, tests)
    draft.data["utt2spk"] |= {test: model for (model, test), label in labels.items() if label}
    for model in models:
        folders = [part.lower() for part in reversed(files[model][0].absolute().parts[-3:-1])]
        if sex := next((SEX_WORDS[folder] for folder in folders if folder in SEX_WORDS), None):
            draft.data["spk2gender"][model] = sex
    draft.splits["split1"] = Split(
        {model: [model] for model in models}, [(*pair, label) for pair, label in labels.items()]
    )
    _add_background(draft, sorted(development.values()), background_speakers)
    return draft


def _add_background(draft: TaskDraft, paths: Sequence[Path], speaker_list: Path | None) -> None:
    known = {_id(item): speaker for item, speaker in read_utt2spk(speaker_list).items()} if speaker_list else {}
    draft.background = [f"dev-{_id(path.name)}" for path in paths]
    for item, path in zip(draft.background, paths, strict=True):
        draft.add_audio(item, path)
        draft.data["utt2spk"][item] = known.get(_id(path.name), item)
    if speaker_list:
        unlisted = [str(path) for path in paths if _id(path.name) not in known]
        draft.warn_of(unlisted, f"background file(s) are not in {speaker_list}, so each counts as a speaker")


def _read_indexes(indexes: Sequence[Path], files: Mapping[str, Sequence[Path]]) -> dict[Pair, str]:
    """{trial: the file and line that name it}"""
    pairs: dict[Pair, str] = {}
    for index in indexes:
        for where, words in read_words(index):
            names = [_id(word) for word in words if word.lower() not in SEX_WORDS]
            if len(names) < 2:
                raise InputError(f"{where}: expected a test segment and then its hypothesised targets")
            for name in names:
                if (count := len(files.get(name, ()))) != 1:
                    raise InputError(
                        f"{where}: there are {count} files {name}.sph; name the right folders with --audio"
                    )
            pairs |= {(target, names[0]): where for target in names[1:]}
    if not pairs:
        raise InputError(f"{indexes[0]}: holds no trials")
    return pairs


def _read_key(path: Path, pairs: Mapping[Pair, str], models: set[str], tests: set[str]) -> dict[Pair, bool]:
    """A key has a line for each segment with its true speaker, or for each trial with its label.

    Columns are told by their values, since the index has given the ids. So there may be others, in any order.
    """
    rows = [(where, [_id(word) for word in words]) for where, words in read_words(path)]
    rows = [row for row in rows if not tests.isdisjoint(row[1])]
    test_column = _column_of(tests, rows, path, "test segments")
    model_column = _column_of(models, rows, path, "target speakers")
    if short := next((where for where, words in rows if len(words) <= max(test_column, model_column)), None):
        raise InputError(f"{short}: has too few fields for a segment and a speaker")
    if (label_column := _label_column(rows, test_column, model_column, path)) is None:
        speakers: dict[str, str] = {}
        for where, words in rows:
            if speakers.setdefault(test := words[test_column], words[model_column]) != words[model_column]:
                raise InputError(f"{where}: '{test}' has another speaker on an earlier line, and no column has labels")
        labels = {(model, test): speakers[test] == model for model, test in pairs if test in speakers}
    else:
        labels = {}
        for where, words in rows:
            label = LABELS[words[label_column]]
            if labels.setdefault((words[model_column], words[test_column]), label) != label:
                raise InputError(f"{where}: the trial has the other label on an earlier line")
    if missing := [pair for pair in pairs if pair not in labels]:
        raise InputError(
            f"{path}: has no answer for {len(missing)} trial(s), first '{' '.join(missing[0])}' at {pairs[missing[0]]}"
        )
    return {pair: labels[pair] for pair in pairs}


def _columns(rows: Sequence[Row]) -> list[list[str]]:
    width = max((len(words) for _, words in rows), default=0)
    return [[words[column] if column < len(words) else "" for _, words in rows] for column in range(width)]


def _column_of(ids: Container[str], rows: Sequence[Row], path: Path, kind: str) -> int:
    """The one column that holds such ids. A date or a duration may hit a few by chance."""
    columns = _columns(rows)
    hits = [sum(value in ids for value in set(column)) for column in columns]
    if not any(hits):
        raise InputError(f"{path}: has no answer for any trial, since no column holds the index's {kind}")
    best = hits.index(max(hits))
    for other, count in enumerate(hits):
        if 2 * count > hits[best] and columns[other] != columns[best]:
            raise InputError(f"{path}: columns {best + 1} and {other + 1} both hold {kind}; remove the wrong one")
    return best


def _label_column(rows: Sequence[Row], test_column: int, model_column: int, path: Path) -> int | None:
    """With one line for each segment, a column of 0 and 1 may mean anything, so only labels in words count."""
    columns = _columns(rows)
    found = [
        number
        for number, column in enumerate(columns)
        if number not in (test_column, model_column) and {LABELS.get(value) for value in column} == {True, False}
    ]
    in_words = [number for number in found if not {"target", "tgt"}.isdisjoint(columns[number])]
    several_models = len(set(zip(columns[test_column], columns[model_column], strict=True))) > len(
        set(columns[test_column])
    )
    found = in_words or (found if several_models else [])
    if len(found) > 1:
        raise InputError(
            f"{path}: columns {found[0] + 1} and {found[1] + 1} could both be labels; remove the wrong one"
        )
    return found[0] if found else None
