"""Convert a UBM to or from Kaldi's diagonal GMM.

\b
Example:
  spkver convert-ubm --to-kaldi ubm.mdl final.dubm
"""

from pathlib import Path

import click

from spkver.cli.params import InFile, OutModel
from spkver.cli.stage import stage
from spkver.io.ubm import Ubm, read_kaldi_gmm, write_kaldi_gmm, write_ubm


@stage
@click.option("--to-kaldi/--from-kaldi", default=None, required=True, help="The direction.")
@click.argument("source", type=InFile())
@click.argument("out", type=OutModel())
def command(to_kaldi: bool, source: Path, out: Path) -> str:
    if to_kaldi:
        write_kaldi_gmm(out, gmm := Ubm(source).gmm)
    else:
        write_ubm(out, gmm := read_kaldi_gmm(source), {"components": gmm.size}, {})
    return f"{gmm.size} components of dimension {gmm.dim}"
