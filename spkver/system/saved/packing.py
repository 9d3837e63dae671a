"""Gathering a system's parts from the records of an experiment, by following its scores back to the audio."""

import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from spkver.errors import InputError
from spkver.io.articulatory import SHIPPED_MODEL
from spkver.io.models import Model, write_model
from spkver.io.specifiers import ReadSpec
from spkver.io.vectors import VectorArchive
from spkver.system.impostors import OtherSpeakers, read_impostors
from spkver.system.saved.examples import example_arrays
from spkver.system.saved.extractors import BUILDERS, IMPORTED
from spkver.system.saved.folder import MODELS, Manifest, Part, checksum
from spkver.system.saved.history import History, PastStep
from spkver.system.selected_items import DEFAULT_TOP, SelectedItems
from spkver.system.trial_scoring import Cohort, Models, Tests
from spkver.system.vector_back_ends import Cosine, PldaBackEnd, Svm
from spkver.system.vector_models import vector_models

SOURCE_ARGUMENTS = ("selection", "feats", "rspec", "vectors")
MODEL_ARGUMENTS = ("ubm", "psk", "extractor", "anchors", "projection", "plda", "network", "model", "write_model")
LEARNING_STAGES = ("quantize-prosody", "count-ngrams", "lexical-ngrams", "align-kernel")


class Packer:
    """Writes the model files into `folder` as it meets them."""

    def __init__(self, history: History, folder: Path) -> None:
        self._history, self._models = history, folder / MODELS
        self._extractors: list[Part] = []
        self._numbers: dict[str, int] = {}  # of the extractor for each archive
        self._copied: dict[Path, str] = {}
        self.embeddings: dict[str, ReadSpec] = {}  # the imported sets that the system takes
        self.audio_settings: Mapping[str, Any] = {"sample_rate": 8000, "channel": None, "skip_failed": False}
        self._models.mkdir(parents=True)

    def pack(self, name: str, scoring: Mapping[str, PastStep]) -> Manifest:
        """`scoring` has the step that scored each member."""
        members = {member: self._member(step) for member, step in scoring.items()}
        checksums = {path.name: checksum(path) for path in sorted(self._models.iterdir())}
        return Manifest(name, self.audio_settings["sample_rate"], self._extractors, members, checksums)

    def _source(self, step: PastStep, member: str) -> int | None:
        word = next((step.word(argument) for argument in SOURCE_ARGUMENTS if step.word(argument)), None)
        if not word:
            return None
        source = self._number(word, lambda: self._extractor(word, member))
        if step.word("selection") or not step.word("ubm") or step.stage == "select-components":
            return source
        # The step found its top components itself.
        selection = Part("select-components", {"top": DEFAULT_TOP}, source, {"ubm": self._copy(step.path("ubm"))})
        return self._number(f"{word} {step.word('ubm')}", lambda: selection)

    def _number(self, output: str, make: Callable[[], Part]) -> int:
        if output not in self._numbers:
            self._extractors.append(make())
            self._numbers[output] = len(self._extractors) - 1
        return self._numbers[output]

    def _extractor(self, archive: str, member: str) -> Part:
        spec = ReadSpec.parse(archive)
        step = self._history.writer(spec.path) if spec.path and self._history.holds(spec.path) else None
        if step is None or step.stage == "copy":
            return self._imported(spec, member)
        if step.stage not in BUILDERS or (step.word("source") and not Path(step.word("source")).is_dir()):
            raise InputError(f"a saved system cannot repeat this step on new recordings:\n  {step.command}")
        files, settings = self._model_files(step), dict(step.settings)
        if step.stage in LEARNING_STAGES and "model" not in files:
            raise InputError(f"this step saved no model, so run today's recipe first:\n  {step.command}")
        if step.stage == "extract-artic":
            files.setdefault("model", self._copy(SHIPPED_MODEL))
        if step.stage == "extract-embedding":
            settings = {name: value for name, value in VectorArchive(spec).origin.items() if name in settings}
        if "skip_failed" in step.settings:
            speech = self._history.writer(ReadSpec.parse(step.word("speech")).source) if step.word("speech") else step
            self.audio_settings = {"sample_rate": 8000, **speech.settings}
        return Part(step.stage, settings, self._source(step, member), files)

    def _imported(self, spec: ReadSpec, member: str) -> Part:
        kind, _, name = member.partition("-")[0].partition("@")
        if kind != "embedding":
            raise InputError(f"{spec.source}: was made outside spkver, so a saved system cannot make more of it")
        self.embeddings[name] = spec
        return Part(IMPORTED, {"set": name, "dim": VectorArchive(spec).dim})

    def _model_files(self, step: PastStep) -> dict[str, str]:
        paths = {argument: step.path(argument) for argument in MODEL_ARGUMENTS if step.word(argument)}
        return {argument.removeprefix("write_"): self._copy(path) for argument, path in paths.items()}

    def _copy(self, path: Path) -> str:
        if path not in self._copied:
            if self._history.holds(path):
                self._history.writer(path)
            self._copied[path] = shutil.copyfile(path, self._new_file(path.name)).name
        return self._copied[path]

    def _new_file(self, name: str) -> Path:
        return self._models / f"{len(list(self._models.iterdir())) + 1:02d}.{name}"

    def _save(self, role: str, arrays: Iterable[tuple[str, NDArray[Any]]]) -> str:
        write_model(path := self._new_file(f"{role}.mdl"), "examples", arrays, settings={}, input={})
        return path.name

    def _member(self, step: PastStep) -> Part:
        if step.stage not in ("score", "score-pairs", "score-gmm", "score-umpsk"):
            raise InputError(f"a saved system cannot repeat this step, so run today's recipe first:\n  {step.command}")
        chain = step.path("scores").parent.name
        part = Part(step.stage, dict(step.settings), self._source(step, chain), self._model_files(step))
        on_vectors = step.stage in ("score", "score-pairs")
        cohort, impostors = self._on_vectors(step, part) if on_vectors else self._on_frames(step, part)
        for role, examples in (("t_norm", cohort.models), ("z_norm", cohort.items), ("impostors", impostors)):
            if examples is not None:
                part.files[role] = self._save(role, example_arrays(examples))
        return part

    def _on_vectors(self, step: PastStep, part: Part) -> tuple[Cohort, Any]:
        vectors = VectorArchive(step.word("rspec") or step.word("vectors"))
        t_norm, tests = step.optional_path("t_norm"), Tests.of_vectors(vectors)
        if step.stage == "score-pairs":
            back_end = PldaBackEnd(step.path("plda")) if step.word("plda") else Cosine()
            models = vector_models(back_end, vectors, t_norm) if t_norm else None
            return Cohort.read(back_end, tests, models, step.optional_path("z_norm"), step.settings["top"]), None
        training = self._history.writer(step.path("svms"))
        part.settings |= training.settings
        models = Models.stored(Model(t_norm)) if t_norm else None
        cohort = Cohort.read(Svm(), tests, models, step.optional_path("z_norm"), step.settings["top"])
        keys, impostors = read_impostors(vectors, training.path("background"))
        if training.settings["veto"]:
            speakers = OtherSpeakers(keys, training.optional_path("utt2spk")).owners
            part.files["speakers"] = self._save("speakers", example_arrays(speakers))
        return cohort, impostors

    def _on_frames(self, step: PastStep, part: Part) -> tuple[Cohort, Any]:
        from spkver.system.frame_back_ends import LikelihoodRatio
        from spkver.system.umpsk_training import UmpskTraining

        selection = ReadSpec.parse(step.word("selection")) if step.word("selection") else None
        source = SelectedItems(step.path("ubm"), ReadSpec.parse(step.word("feats")), selection)
        t_norm, norm = step.optional_path("t_norm"), (step.optional_path("z_norm"), step.settings["top"])
        part.settings["relevance"] = Model(step.path("adapted")).settings["relevance"]
        if step.stage == "score-gmm":
            back_end, models = LikelihoodRatio(source.gmm, 0), Models.stored(Model(t_norm)) if t_norm else None
            return Cohort.read(back_end, Tests.of_frames(source), models, *norm), None
        paths = {name: step.optional_path(name) for name in ("background", "utt2spk", "adapted", "psk")}
        training = UmpskTraining(source, step.settings | paths)
        models = training.models(t_norm, step.path("cohort_enroll")) if t_norm else None
        cohort = Cohort.read(training.back_end, Tests.of_frames(source), models, *norm)
        return cohort, training.back_end.impostors()
