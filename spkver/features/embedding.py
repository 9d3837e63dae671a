"""Embeddings from a pretrained speaker network in ONNX form."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spkver.arrays import Bools, Floats, Ints, blocks, unit_rows
from spkver.errors import InputError, naming
from spkver.features.cepstra import SAMPLE_SCALE, FilterBank
from spkver.features.spectra import BLOCK_FRAMES
from spkver.features.speech import STEPS_PER_SECOND, detect_speech

NETWORK_RATE = 16000
MAKERS_FILTERS = 80
WINDOW_SECONDS = 15.0
MAX_SECONDS = 120.0
FEWEST_FRAMES = 20  # a network's strides must leave two frames, of which to pool a deviation
MAX_FILE_BYTES = 1 << 31  # the limit of ONNX's format
CPU = "CPUExecutionProvider"


class Convention(NamedTuple):
    """How a maker feeds its networks."""

    input_name: str
    taper: str
    sample_scale: float


CONVENTIONS = {
    "wespeaker": Convention("feats", "hamming", SAMPLE_SCALE),
    "3d-speaker": Convention("feature", "povey", 1),
}


@dataclass(frozen=True)
class NetworkFilterBank(FilterBank):
    """Kaldi's default filter bank, with a maker's taper and scale of samples."""

    sample_rate: int = NETWORK_RATE
    frame_length: float = 25
    num_filters: int = MAKERS_FILTERS
    low_freq: float | None = 20
    high_freq: float | None = 0
    convention: str = "wespeaker"

    @cached_property
    def _taper(self) -> Floats:
        _, name, scale = CONVENTIONS[self.convention]
        taper = np.hamming(self.width) if name == "hamming" else np.hanning(self.width) ** 0.85
        return np.asarray(taper * scale, np.float32)

    def energies(self, frames: Floats, rows: Ints | None = None) -> Floats:
        """By FFT, which beats one matrix product when frames are this long and every bin is in use."""
        import scipy.fft

        rows = np.arange(len(frames)) if rows is None else rows
        triangles, energies = self._triangles.astype(np.float32), np.empty((len(rows), self.num_filters), np.float32)
        for block in blocks(len(rows), BLOCK_FRAMES):
            chosen = frames[rows[block]].astype(np.float32, copy=False)
            chosen -= chosen.mean(axis=1, keepdims=True)
            chosen -= self.preemphasis * np.column_stack([chosen[:, 0], chosen[:, :-1]])
            spectra = scipy.fft.rfft(chosen * self._taper, self._fft_size)[:, :-1]
            energies[block] = (np.square(spectra.real) + np.square(spectra.imag)) @ triangles
        return energies


class SpeakerNetwork:
    """Samples at `sample_rate` -> a vector of unit length, or of zeros if there is no speech.

    The speech frames are cut into equal windows of about `window_seconds`, and each goes through the network as its
    maker would feed an utterance. That bounds the network's memory, and the windows are the item's pieces for free.
    Of more than `max_seconds` of speech, an even spread of windows is used.
    """

    def __init__(
        self,
        path: Path | str,
        convention: str = "auto",
        sample_rate: int = NETWORK_RATE,
        window_seconds: float = WINDOW_SECONDS,
        max_seconds: float = MAX_SECONDS,
        speech_only: bool = True,
        provider: str = CPU,
    ) -> None:
        self.path, self.sample_rate, self._speech_only = Path(path), sample_rate, speech_only
        self._window_frames = window_seconds * STEPS_PER_SECOND
        self._max_windows = max(1, round(max_seconds / window_seconds)) if max_seconds else None
        _check_provider(provider)
        with naming(path):
            if self.path.stat().st_size >= MAX_FILE_BYTES:
                raise InputError("is over the 2 GiB that an ONNX file can hold")
            graph = self.path.read_bytes()
            self._session = _open_session(graph, provider)
            self._input, filters = _frames_input(self._session)
            convention = _convention_of(self._input, filters) if convention == "auto" else convention
            self._bank = NetworkFilterBank(sample_rate, num_filters=filters, convention=convention)
            self._output, self.dim = self._embedding_output()
        self.digest = hashlib.sha256(graph).hexdigest()[:16]
        # All that the vectors depend on, besides the file. The provider belongs to the machine.
        self.settings: dict[str, Any] = {
            "convention": convention,
            "sample_rate": sample_rate,
            "window_seconds": window_seconds,
            "max_seconds": max_seconds,
            "speech_only": speech_only,
        }

    def __call__(self, samples: Floats, speech: Bools | None = None) -> Floats:
        return self.with_pieces(samples, speech)[0]

    def with_pieces(self, samples: Floats, speech: Bools | None = None) -> tuple[Floats, Floats]:
        """The item's vector, and the (pieces, dim) vectors of its windows. An item of one window has no pieces."""
        frames = self._bank.frames(samples)
        windows = self._windows(self._chosen_frames(samples, len(frames), speech))
        vectors = np.zeros((len(windows), self.dim), np.float32)
        with naming(self.path):
            for vector, rows in zip(vectors, windows, strict=True):
                vector[:] = self._embed(self._bank.log_energies(frames, rows))
        vectors = unit_rows(vectors)
        return unit_rows(vectors.sum(axis=0, keepdims=True))[0], vectors if len(vectors) > 1 else vectors[:0]

    def _chosen_frames(self, samples: Floats, count: int, speech: Bools | None) -> Ints:
        speech = detect_speech(samples, self.sample_rate) if speech is None else speech
        if not self._speech_only:
            return np.arange(count if speech.any() else 0)
        return np.flatnonzero(self._bank.in_speech(samples, speech))

    def _windows(self, rows: Ints) -> list[Ints]:
        if len(rows) < FEWEST_FRAMES:
            return []
        windows = np.array_split(rows, max(1, round(len(rows) / self._window_frames)))
        kept = min(len(windows), self._max_windows or len(windows))
        return [windows[(2 * number + 1) * len(windows) // (2 * kept)] for number in range(kept)]

    def _embed(self, energies: Floats) -> Floats:
        vector: Floats = self._run([self._output], energies - energies.mean(axis=0))[0].ravel()
        if len(vector) != self.dim or not np.isfinite(vector).all():
            raise InputError(f"gives no finite vector of {self.dim} values for {len(energies)} frames")
        return vector

    def _run(self, outputs: list[str], features: Floats) -> list[Any]:
        try:
            return list(self._session.run(outputs, {self._input: features[None]}))
        except Exception as error:  # ONNX Runtime's errors share no narrower class
            raise InputError(f"fails on {len(features)} frames: {_one_line(error)}") from None

    def _embedding_output(self) -> tuple[str, int]:
        """The name and size of the output that is one vector, found by a trial run, as shapes may be undeclared."""
        names = [output.name for output in self._session.get_outputs()]
        noise = np.random.default_rng(0).standard_normal((5 * FEWEST_FRAMES, self._bank.num_filters), np.float32)
        shapes = {name: np.shape(result) for name, result in zip(names, self._run(names, noise), strict=True)}
        vectors = {name: shape[-1] for name, shape in shapes.items() if shape and np.prod(shape) == shape[-1] > 1}
        named = [name for name in vectors if name.startswith("emb")] or list(vectors)
        if len(named) != 1:
            given = ", ".join(f"'{name}' {list(shape)}" for name, shape in shapes.items())
            raise InputError(f"is not a speaker network: for {len(noise)} frames it gives {given}, not one embedding")
        return named[0], vectors[named[0]]


def _check_provider(provider: str) -> None:
    import onnxruntime

    if provider not in (available := onnxruntime.get_available_providers()):
        raise InputError(f"this ONNX Runtime has no {provider}, only {', '.join(available)}")


def _open_session(graph: bytes, provider: str) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Threads take whole items, which wastes less than sharing each layer, and keeps the sums in one order.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised, and need not be printed as well
    try:
        session = onnxruntime.InferenceSession(graph, options, providers=[provider])
    except Exception as error:  # ONNX Runtime's errors share no narrower class
        raise InputError(f"is not a network in one ONNX file, or is damaged: {_one_line(error)}") from None
    if provider not in session.get_providers():
        raise InputError(f"ONNX Runtime could not start {provider}; check that provider's own libraries")
    return session


def _frames_input(session: Any) -> tuple[str, int]:
    """The name of the network's one input, and the number of filters that it takes."""
    inputs = session.get_inputs()
    if len(inputs) != 1 or inputs[0].type != "tensor(float)" or len(inputs[0].shape) != 3:
        taken = ", ".join(f"'{each.name}' {each.type} {each.shape}" for each in inputs) or "nothing"
        raise InputError(f"is not a speaker network: it takes {taken}, not batch x frames x filters of floats")
    name, (_, frames, filters) = inputs[0].name, inputs[0].shape
    if isinstance(frames, int):
        raise InputError(f"its input '{name}' is {inputs[0].shape}, but the second axis must take any number of frames")
    return name, filters if isinstance(filters, int) else MAKERS_FILTERS


def _convention_of(input_name: str, filters: int) -> str:
    for name, convention in CONVENTIONS.items():
        if (input_name, filters) == (convention.input_name, MAKERS_FILTERS):
            return name
    raise InputError(
        f"its input, '{input_name}' of {filters} filters, is no known maker's; "
        f"say how it was trained with --convention {' or '.join(CONVENTIONS)}"
    )


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
