"""How the stages that map frames to vectors cut training items into pieces."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import click
import numpy as np

from spkver.arrays import Floats, blocks
from spkver.cli.params import COUNT, InFile, items_option, part_option, together
from spkver.cli.progress import progress
from spkver.cli.selected_items import SelectedItems
from spkver.errors import InputError
from spkver.gmm.selection import Selected
from spkver.io.archives import Archive, write_archive
from spkver.io.lists import read_enroll
from spkver.io.origins import Origin
from spkver.io.specifiers import WriteSpec
from spkver.keys import is_variant, item_of, piece_key
from spkver.parts import Part
from spkver.threads import ordered_map

BLOCK_ITEMS = 32

pieces_option = click.option(
    "--pieces", type=COUNT, default=8, help="Pieces of each model's enrolment, shared among its items."
)
background_options = together(
    click.option("--piece-frames", type=COUNT, default=1000, help="Length of the background's pieces."),
    click.option("--max-pieces", type=COUNT, default=4000, help="Of more background pieces, keep an even spread."),
)
# Options that a stage passes on to `write_vectors`.
mapping_options = together(
    click.option("--enroll", type=InFile(), help="Also map pieces of these models' items."),
    pieces_option,
    click.option("--background", type=InFile(), help="Also map pieces of these items and their variants."),
    background_options,
    items_option,
    part_option,
)


def even_slices(length: int, count: int) -> list[slice]:
    count = max(1, min(count, length))
    return [slice(number * length // count, (number + 1) * length // count) for number in range(count)]


def enrolment_pieces(features: Archive, enroll: Path, pieces: int) -> dict[str, list[slice]]:
    """An item that serves several models is cut as the one with the fewest items needs."""
    by_size = sorted(read_enroll(enroll).values(), key=len, reverse=True)
    counts = {item: -(-pieces // len(items)) for items in by_size for item in items}
    features.require(counts, enroll)
    return {item: even_slices(features.shape(item)[0], count) for item, count in counts.items()}


def background_pieces(
    features: Archive, background: Path, piece_frames: int, max_pieces: int
) -> dict[str, list[slice]]:
    """The pieces of the listed items and of their variants."""
    items = set(features.listed(background))
    keys = sorted(key for key in features.keys if item_of(key) in items)
    lengths = zip(keys, features.lengths(keys), strict=True)
    found = [
        (key, cut) for key, length in lengths if length for cut in even_slices(length, round(length / piece_frames))
    ]
    if not found:
        raise InputError(f"{features.name}: none of the items in {background} has any frames")
    pieces: dict[str, list[slice]] = {}
    for stretch in even_slices(len(found), max_pieces):
        key, cut = found[stretch.start]
        pieces.setdefault(key, []).append(cut)
    return pieces


def write_vectors(
    wspec: WriteSpec,
    source: SelectedItems,
    vectors_of: Callable[[str, Selected, Sequence[slice]], Sequence[Floats] | Floats],
    origin: Origin,
    *,
    then: Callable[[Floats], Floats] | None = None,
    enroll: Path | None,
    pieces: int,
    background: Path | None,
    piece_frames: int,
    max_pieces: int,
    items: Path | None,
    part: Part,
) -> str:
    """Write each item's vector and those of its pieces. `vectors_of` maps the given slices of one item.

    `then` maps the results further, many rows at a time, for work that is slow on single vectors.
    """
    features = source.features
    cuts = enrolment_pieces(features, enroll, pieces) if enroll else {}
    if background:
        cuts |= background_pieces(features, background, piece_frames, max_pieces)
    keys = sorted({*cuts, *(key for key in features.listed(items) if not is_variant(key))})
    keys = part.of(keys, features.lengths(keys))

    def item_records(key: str) -> Iterator[tuple[str, Floats]]:
        item = source[key]
        whole = slice(0, len(item.frames))
        named = {piece_key(key, number): cut for number, cut in enumerate(cuts.get(key, []), 1) if cut != whole}
        if not named or not is_variant(key):
            named = {key: whole, **named}
        return zip(named, np.asarray(vectors_of(key, item, list(named.values())), np.float32), strict=True)

    def block_records(block: slice) -> list[tuple[str, Floats]]:
        records = [record for key in keys[block] for record in item_records(key)]
        if not then:
            return records
        return list(zip([name for name, _ in records], then(np.array([vector for _, vector in records])), strict=True))

    key_blocks = blocks(len(keys), BLOCK_ITEMS)
    every = chain.from_iterable(progress(ordered_map(block_records, key_blocks), len(key_blocks), "blocks"))
    return f"{write_archive(wspec, every, {**source.origin, **origin})} vectors from {len(keys)} items"
