"""What the stages that read frames through a UBM share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from spkver.cli.params import COUNT, InArchive, InFile, items_option, part_option, together
from spkver.cli.stage import switch
from spkver.gmm.model import Gmm
from spkver.io.archives import write_archive
from spkver.io.specifiers import WriteSpec
from spkver.keys import is_variant
from spkver.system.cutting import background_pieces, enrolment_pieces
from spkver.system.frame_maps import FrameMap
from spkver.system.selected_items import DEFAULT_TOP, SelectedItems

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
vad_option = click.option("--vad", type=InArchive(), help="From extract-mfcc --vad. TUPSK needs it.")
joined_option = switch("joined", False, "UMPSK: join the UBM's Gaussians to the target's in one reference space.")
pieces_option = click.option(
    "--pieces", type=COUNT, default=8, help="Pieces of each model's enrolment, shared among its items."
)
background_options = together(
    click.option("--piece-frames", type=COUNT, default=1000, help="Length of the background's pieces."),
    click.option("--max-pieces", type=COUNT, default=4000, help="Of more background pieces, keep an even spread."),
)
# The options for `write_vectors`.
mapping_options = together(
    click.option("--enroll", type=InFile(), help="Also map pieces of these models' items."),
    pieces_option,
    click.option("--background", type=InFile(), help="Also map pieces of these items and their variants."),
    background_options,
    items_option,
    part_option,
    selected_arguments,
)


def write_vectors(frame_map_for: Callable[[Gmm], FrameMap], wspec: WriteSpec, ubm: Path, **options: Any) -> str:
    source = SelectedItems(ubm, options["feats"], options["selection"], options.get("vad"))
    features, frame_map = source.features, frame_map_for(source.gmm)
    cuts = enrolment_pieces(features, options["enroll"], options["pieces"]) if options["enroll"] else {}
    if background := options["background"]:
        cuts |= background_pieces(features, background, options["piece_frames"], options["max_pieces"])
    keys = sorted({*cuts, *(key for key in features.listed(options["items"]) if not is_variant(key))})
    keys = options["part"].of(keys, features.lengths(keys))
    count = write_archive(wspec, source.vectors(frame_map, keys, cuts), {**source.origin, **frame_map.origin})
    return f"{count} vectors from {len(keys)} items"
