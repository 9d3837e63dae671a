"""The NIST 2001 one-speaker detection release (LDC2002S34). Its layout is from memory, so it is read strictly."""

from collections.abc import Sequence
from pathlib import Path

from spkver.corpora.finding import find_files
from spkver.corpora.task_writer import Split, TaskDraft
from spkver.errors import InputError
from spkver.io.lists import read_keyed, read_lines, read_utt2spk
from spkver.io.task import SEXES
from spkver.io.trials import Trials


def _id(word: str) -> str:
    return Path(word).name.lower().removesuffix(".sph")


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
    development = {path.resolve() for folder in background for path in find_files(folder, (".sph",))}
    if not development:
        raise InputError("found no development data to use as the background; name its folder with --background")
    files: dict[str, list[Path]] = {}
    for path in sorted({path.resolve() for folder in audio for path in find_files(folder, (".sph",))} - development):
        files.setdefault(_id(path.name), []).append(path)
    pairs: dict[tuple[str, str], str] = {}
    for index in indexes:
        for number, line in read_lines(index):
            where, (test, *targets) = (
                f"{index}:{number}",
                [_id(word) for word in line.split() if word.lower() not in SEXES] or [""],
            )
            if not targets:
                raise InputError(f"{where}: expected a test segment and then its hypothesised targets")
            for name in (test, *targets):
                if len(found := files.get(name, [])) != 1:
                    raise InputError(
                        f"{where}: there are {len(found)} files {name}.sph; name the right folders with --audio"
                    )
                draft.add_audio(name, found[0])
                draft.data["utt2spk"].setdefault(name, name)
            pairs |= {(target, test): where for target in targets}
    if not pairs:
        raise InputError(f"{indexes[0]}: holds no trials")
    labels = _read_key(key, pairs) if key else dict.fromkeys(pairs)
    draft.data["utt2spk"] |= {test: model for (model, test), label in labels.items() if label}
    models = sorted({model for model, _ in pairs})
    for model in models:
        if sex := next((SEXES[part] for part in map(str.lower, files[model][0].parts[-3:-1]) if part in SEXES), None):
            draft.data["spk2gender"][model] = sex
    draft.splits["split1"] = Split(
        {model: [model] for model in models}, [(*pair, label) for pair, label in labels.items()]
    )
    known = (
        {_id(item): speaker for item, speaker in read_utt2spk(background_speakers).items()}
        if background_speakers
        else {}
    )
    for path in sorted(development):
        draft.add_audio(item := f"dev-{_id(path.name)}", path)
        draft.data["utt2spk"][item] = known.get(_id(path.name), item)
    draft.background = [f"dev-{_id(path.name)}" for path in development]
    return draft


def _read_key(path: Path, pairs: dict[tuple[str, str], str]) -> dict[tuple[str, str], bool | None]:
    """The key is either `segment speaker` lines or a labelled trial list."""
    if all(len(line.split()) == 2 for _, line in read_lines(path)):
        speakers = {_id(test): _id(speaker) for test, (_, speaker) in read_keyed(path).items()}
        labels = {(model, test): speakers[test] == model for model, test in pairs if test in speakers}
    else:
        trials = Trials(path)
        listed = zip(map(_id, trials.models.values()), map(_id, trials.items.values()), strict=True)
        labels = dict(zip(listed, trials.two_classes().tolist(), strict=True))
    if missing := [pair for pair in pairs if pair not in labels]:
        raise InputError(
            f"{path}: has no answer for {len(missing)} trial(s), first '{' '.join(missing[0])}' at {pairs[missing[0]]}"
        )
    return {pair: labels[pair] for pair in pairs}
