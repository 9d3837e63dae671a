"""Centre vectors and apply a projection from train-projection.

\b
Example:
  spkver project wccn.mdl ark:ivectors.ark ark:projected.ark
"""

from pathlib import Path

import click

from spkver.cli.params import InArchive, InFile, OutArchive, items_option, part_option
from spkver.cli.stage import stage, switch
from spkver.io.archives import write_archive
from spkver.io.specifiers import ReadSpec, WriteSpec
from spkver.io.vectors import VectorArchive
from spkver.parts import Part
from spkver.system.vector_maps import ProjectionMap


@stage
@switch("unit-length", True, "Scale each result to unit 2-norm.")
@items_option
@part_option
@click.argument("projection", type=InFile())
@click.argument("rspec", type=InArchive())
@click.argument("wspec", type=OutArchive())
def command(
    unit_length: bool, items: Path | None, part: Part, projection: Path, rspec: ReadSpec, wspec: WriteSpec
) -> str:
    project, vectors = ProjectionMap(projection, unit_length), VectorArchive(rspec)
    project.stored.require_input(vectors)
    records = vectors.mapped(part.of(vectors.listed(items)), lambda _, rows: project(rows))
    return f"{write_archive(wspec, records, {**vectors.origin, **project.origin})} vectors"
