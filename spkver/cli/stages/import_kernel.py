"""Turn a precomputed kernel matrix into vectors that have it as their linear kernel, for align-kernel and train-svm.

KERNEL has a row for each item, background and trials alike, and its columns are in the order of its rows. Give it as
MATRIX.npy,KEYS, as a .npz file with `keys` and one matrix, or as a Kaldi archive of the rows. A recipe takes the
result as --embeddings.

\b
Example:
  printf 'a [ 2 1 ]\\nb [ 1 2 ]\\n' >kernel.txt
  spkver import-kernel ark:kernel.txt ark:kernel-vectors.ark
"""

import click

from spkver.arrays import dense
from spkver.cli.params import InArchive, OutArchive
from spkver.cli.stage import stage, switch
from spkver.errors import InputError, naming
from spkver.io.archives import write_archive
from spkver.io.specifiers import ReadSpec, WriteSpec
from spkver.io.vectors import VectorArchive, row_records
from spkver.kernels.factoring import MOST_ITEMS, kernel_vectors


@stage
@switch("clip", False, "Drop negative eigenvalues, where they would be refused.")
@click.argument("kernel", type=InArchive())
@click.argument("wspec", type=OutArchive())
def command(clip: bool, kernel: ReadSpec, wspec: WriteSpec) -> str:
    rows = VectorArchive(kernel)
    if not 0 < len(rows.keys) == rows.dim <= MOST_ITEMS:
        raise InputError(
            f"{rows.name}: is {len(rows.keys)} x {rows.dim}; a kernel is square, of up to {MOST_ITEMS} items"
        )
    matrix = dense(rows.rows(rows.keys))
    with naming(rows.name):
        vectors = kernel_vectors(matrix, clip)
    return f"{write_archive(wspec, row_records(rows.keys, vectors))} vectors of dimension {vectors.shape[1]}"
