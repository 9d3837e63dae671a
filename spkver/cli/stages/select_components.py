"""Find each frame's top UBM components once, for later stages' --selection.

A row of the output holds the components' numbers, best first, and then their log posteriors.

\b
Example:
  spkver select-components ubm.mdl ark:feats.ark ark:top.ark
"""

from pathlib import Path

import click
import numpy as np

from spkver.arrays import Floats
from spkver.cli.params import InArchive, InFile, OutArchive, items_option, part_option
from spkver.cli.stage import stage
from spkver.gmm.selection import Selected
from spkver.io.archives import write_archive
from spkver.io.specifiers import ReadSpec, WriteSpec
from spkver.parts import Part
from spkver.system.selected_items import DEFAULT_TOP, SelectedItems


@stage
@click.option("--top", type=click.IntRange(1, 64), default=DEFAULT_TOP, help="Components for each frame.")
@items_option
@part_option
@click.argument("ubm", type=InFile())
@click.argument("feats", type=InArchive())
@click.argument("wspec", type=OutArchive())
def command(top: int, items: Path | None, part: Part, ubm: Path, feats: ReadSpec, wspec: WriteSpec) -> str:
    source = SelectedItems(ubm, feats, None, top=top)
    keys = source.features.share(items, part)
    write_archive(wspec, source.map(_record, keys), {**source.origin, "top": top})
    return f"{sum(source.features.lengths(keys))} frames of {len(keys)} items"


def _record(key: str, item: Selected) -> tuple[str, Floats]:
    return key, np.hstack([item.components, item.log_posteriors], dtype=np.float32)
