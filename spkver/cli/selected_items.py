"""What the stages that read frames through a UBM share: features with their top components."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import click
import numpy as np

from spkver.cli.params import InArchive, InFile, together
from spkver.cli.progress import progress
from spkver.errors import InputError
from spkver.gmm.selection import Selected, select
from spkver.gmm.targets import Targets
from spkver.io.archives import Archive
from spkver.io.models import Model
from spkver.io.origins import Origin, require_same_origin
from spkver.io.specifiers import ReadSpec
from spkver.io.ubm import Ubm
from spkver.threads import ordered_map

Result = TypeVar("Result")

DEFAULT_TOP = 5


# The arguments of `SelectedItems`.
selected_arguments = together(
    click.option(
        "--selection",
        type=InArchive(),
        help=f"From select-components. Without it, the top {DEFAULT_TOP} are found anew.",
    ),
    click.argument("ubm", type=InFile()),
    click.argument("feats", type=InArchive()),
)


class SelectedItems:
    def __init__(self, ubm: Path, feats: ReadSpec, selection: ReadSpec | None, top: int = DEFAULT_TOP) -> None:
        self.ubm, self.features = Ubm(ubm), Archive(feats)
        self.gmm = self.ubm.gmm
        self.ubm.require_input(self.features)
        self._top, self._selection = top, Archive(selection) if selection else None
        if self._selection:
            require_same_origin(self._selection.name, self._selection.origin, ubm, self.origin)

    @property
    def origin(self) -> Origin:
        """The front end and the UBM, for whatever is made from these items."""
        return {**self.features.origin, "ubm": self.ubm.digest}

    def open_model(self, path: Path, kind: str) -> Model:
        """A model that must have been trained through this UBM."""
        model = Model(path, kind)
        require_same_origin(path, model.input, self.ubm.path, self.origin)
        return model

    def targets(self, adapted: Model, names: Sequence[str]) -> Targets:
        return Targets(self.gmm, (adapted[name] for name in names), len(names))

    def __getitem__(self, key: str) -> Selected:
        frames = self.features.matrix(key)
        if not self._selection or not len(frames):
            return select(self.gmm, frames.reshape(len(frames), self.gmm.dim), self._top)
        stored = self._selection.matrix(key)
        top = stored.shape[1] // 2
        components = stored[:, :top].astype(np.int32)
        # The compiled loops check no index, so this must.
        if stored.shape != (len(frames), 2 * top) or components.view(np.uint32).max() >= self.gmm.size:
            raise InputError(
                f"{self._selection.name}: key '{key}': its {len(stored)} rows are not a selection among "
                f"{self.gmm.size} components for the {len(frames)} frames in {self.features.name}"
            )
        return Selected(frames, components, np.ascontiguousarray(stored[:, top:]))

    def map(self, function: Callable[[str, Selected], Result], keys: Sequence[str]) -> Iterator[Result]:
        """function(key, item) for each key, in order, on all threads."""
        return progress(ordered_map(lambda key: function(key, self[key]), keys), len(keys))
