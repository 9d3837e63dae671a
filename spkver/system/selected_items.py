"""An archive of features, read through a UBM: each frame with its top components."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np

from spkver.arrays import Bools, Floats, blocks
from spkver.errors import InputError
from spkver.gmm.selection import Selected, select
from spkver.io.archives import Archive
from spkver.io.models import Model
from spkver.io.origins import Origin, require_same_origin
from spkver.io.specifiers import ReadSpec
from spkver.io.ubm import Ubm
from spkver.kernels.sequence import follows_previous
from spkver.progress import progress
from spkver.system.cutting import Cuts, named_cuts
from spkver.system.frame_maps import FrameMap
from spkver.threads import ordered_map

Result = TypeVar("Result")

DEFAULT_TOP = 5
BLOCK_ITEMS = 32


class SelectedItems:
    def __init__(
        self,
        ubm: Path,
        feats: ReadSpec,
        selection: ReadSpec | None,
        vad: ReadSpec | None = None,
        top: int = DEFAULT_TOP,
    ) -> None:
        self.ubm, self.features = Ubm(ubm), Archive(feats)
        self.gmm = self.ubm.gmm
        self.ubm.require_input(self.features)
        self._top, self._selection = top, Archive(selection) if selection else None
        self._vad = Archive(vad) if vad else None
        if self._selection:
            require_same_origin(self._selection.name, self._selection.origin, ubm, self.origin)

    @property
    def origin(self) -> Origin:
        """The front end and the UBM, for whatever is made from these items."""
        return {**self.features.origin, "ubm": self.ubm.digest}

    def checked(self, model: Model) -> Model:
        """A model that must have been trained through this UBM."""
        require_same_origin(model.path, model.input, self.ubm.path, self.origin)
        return model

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

    def read(self, keys: Sequence[str]) -> list[Selected]:
        return [self[key] for key in keys]

    def pieces(self, key: str, cuts: Cuts) -> list[Selected]:
        item = self[key]
        return [item.cut(cut) for cut in cuts[key]]

    def follows(self, key: str) -> Bools:
        """For each frame, whether the one before it in the audio was kept too."""
        if self._vad is None:
            raise InputError("TUPSK needs --vad, since frames either side of removed silence are not neighbours")
        follows, frames = follows_previous(np.asarray(self._vad[key]).ravel()), self.features.shape(key)[0]
        if len(follows) != frames:
            raise InputError(
                f"{self._vad.name}: key '{key}': keeps {len(follows)} frames, but its features have {frames}"
            )
        return follows

    def map(self, function: Callable[[str, Selected], Result], keys: Sequence[str]) -> Iterator[Result]:
        """function(key, item) for each key, in order, on all threads."""
        return progress(ordered_map(lambda key: function(key, self[key]), keys), len(keys))

    def vectors(self, frame_map: FrameMap, keys: Sequence[str], cuts: Cuts) -> Iterator[tuple[str, Floats]]:
        """Records of each item's vector and those of its pieces."""
        for model in frame_map.trained:
            self.checked(model)

        def block_records(block: slice) -> list[tuple[str, Floats]]:
            names, rows = [], []
            for key in keys[block]:
                item, follows = self[key], self.follows(key) if frame_map.needs_neighbours else None
                named = named_cuts(key, len(item.frames), cuts.get(key, []))
                names += list(named)
                rows.append(frame_map(item, list(named.values()), follows))
            return list(zip(names, frame_map.finish(np.vstack(rows)), strict=True))

        key_blocks = blocks(len(keys), BLOCK_ITEMS)
        return chain.from_iterable(progress(ordered_map(block_records, key_blocks), len(key_blocks), "blocks"))
