"""Making a saved system from an experiment: its parts, its fusion and its calibration."""

import logging
import shutil
import tempfile
from collections.abc import Sequence
from contextvars import Context
from pathlib import Path

import numpy as np

from spkver.arrays import Floats
from spkver.errors import InputError
from spkver.io.models import write_model
from spkver.io.task import Task
from spkver.io.trials import Scores, Trials
from spkver.scoring.calibration import Calibration
from spkver.scoring.evidence import from_listed
from spkver.scoring.fusion import Fusion, can_train
from spkver.system.fusing import Labels, train_on_all, write_fusion
from spkver.system.saved.calibrating import learn_calibration
from spkver.system.saved.chains import Chains
from spkver.system.saved.corpus import Corpus
from spkver.system.saved.folder import CALIBRATION, FUSION, MANIFEST, MODELS
from spkver.system.saved.held_out import run_held_out
from spkver.system.saved.history import History
from spkver.system.saved.packing import Packer

log = logging.getLogger("spkver")


def save_system(experiment: Path, name: str, folder: Path, splits: tuple[str, ...], seed: int) -> str:
    """The folder appears whole or not at all. Returns a line of counts."""
    own = {MANIFEST, MODELS, FUSION, CALIBRATION}
    if folder.exists() and (others := sorted({path.name for path in folder.iterdir()} - own)):
        raise InputError(f"{folder}: holds {others[0]}, which is no part of a saved system; name another folder")
    if folder.exists() and any(folder.iterdir()) and not (folder / MANIFEST).exists():
        raise InputError(f"{folder}: is not empty, and is no saved system; name another folder")
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
        # Outside the stage's transaction, since the files are read back before the whole is moved into place.
        counts = Context().run(_save, History(experiment), name, Path(scratch), splits, seed)
        if folder.exists():
            folder.rename(Path(scratch) / "replaced")
        (Path(scratch) / "system").rename(folder)
    megabytes = sum(path.stat().st_size for path in folder.rglob("*")) / 1e6
    return f"{name}: {counts}; {megabytes:.1f} MB in {folder}"


def _save(history: History, name: str, scratch: Path, splits: tuple[str, ...], seed: int) -> str:
    trained = _Trained(history, name, splits)
    packer = trained.pack(scratch / "system")
    teacher, folder = trained, scratch / "system"
    if not trained.has_labels:
        log.info("the task has too few labelled trials, so the experiment is run again on held-out background speakers")
        teacher = _Trained(
            History(run_held_out(history.folder, name, trained.task, scratch / "held-out", seed)), name, ()
        )
        if not teacher.has_labels:
            raise InputError(
                f"{trained.task.folder}: neither its trials nor its background have enough to calibrate on"
            )
        packer = teacher.pack(folder := scratch / "teacher")
    write_fusion(folder / FUSION, fusion := teacher.fusion(), {"members": list(teacher.members)})
    audio = packer.audio_settings
    corpus = Corpus(
        Chains(folder), teacher.task.folder / "data", packer.embeddings, audio["channel"], audio["skip_failed"]
    )
    calibration, trials = learn_calibration(corpus, teacher.calibration_splits, teacher.task.utt2spk, seed)
    if teacher is not trained:
        shutil.copyfile(folder / FUSION, scratch / "system" / FUSION)
        trials_of_both = trained.task.splits[0].trials
        calibration = calibration.carried_over(*(fusion(run.scores(trials_of_both)) for run in (teacher, trained)))
    _write_calibration(scratch / "system" / CALIBRATION, calibration, trials, teacher is not trained)
    return f"{len(trained.members)} member(s), calibrated on {trials} trials and excerpts"


def _write_calibration(path: Path, calibration: Calibration, trials: int, held_out: bool) -> None:
    settings = {"trials": trials, "from": "held-out background speakers" if held_out else "labelled trials"}
    write_model(path, "calibration", calibration._asdict(), settings=settings, input={})


class _Trained:
    """A system as an experiment has it, with the background of the first of the chosen splits."""

    def __init__(self, history: History, name: str, splits: Sequence[str]) -> None:
        if name not in history.systems:
            raise InputError(
                f"{history.folder}: has no scores of '{name}'; it has {', '.join(history.systems) or 'none'}"
            )
        self._history, self._name = history, name
        self._last = history.writer(history.folder / "scores" / f"{name}.txt")
        paths = self._last.words["scores"] if self._last.stage == "fuse" else [self._last.word("joined")]
        self.members = {Path(path).stem: Path(path) for path in paths}
        folder = Path(self._last.word("source") or self._last.word("task_dir"))
        if missing := [split for split in splits if not (folder / split / "trials").is_file()]:
            raise InputError(f"--split: {folder} has no split '{missing[0]}'")
        self.task = Task(folder, tuple(splits))
        first = self.task.splits[0].name
        self._group = f"own-{first}" if (folder / first / "background").exists() else "shared"
        # Another background may hold the speakers of this one's trials.
        shared = [split for split in self.task.splits if not (folder / split.name / "background").exists()]
        own = shared if self._group == "shared" else self.task.splits[:1]
        self.calibration_splits = [split for split in own if split.trials.labels is not None]
        self.has_labels = can_train(
            np.concatenate([[], *(s.trials.two_classes() for s in self.calibration_splits)]) > 0
        )

    def pack(self, folder: Path) -> Packer:
        scoring = {}
        for member, path in self.members.items():
            if (joining := self._history.writer(path)).stage != "join-scores":
                raise InputError(
                    f"a saved system cannot repeat this step, so run today's recipe first:\n  {joining.command}"
                )
            part = next(word for word in joining.words["scores"] if Path(word).parents[1].name == self._group)
            scoring[member] = self._history.writer(part)
        packer = Packer(self._history, folder)
        packer.pack(self._name, scoring).write(folder)
        return packer

    def scores(self, trials: Trials) -> Floats:
        """(trials, members)"""
        return np.column_stack([from_listed(Scores(path).of(trials)) for path in self.members.values()])

    def fusion(self) -> Fusion:
        """A system that the recipe did not fuse keeps its scores as they are."""
        if self._last.stage != "fuse":
            return Fusion(np.array([1.0, 0]), np.array([1.0, 0]), np.array([False]))
        scores = np.vstack([self.scores(split.trials) for split in self.task.splits])
        optional = np.array([str(path) in self._last.words.get("optional", ()) for path in self.members.values()])
        return train_on_all(scores, Labels.of_task(self.task), optional, self._last.settings["prior"])[0]
