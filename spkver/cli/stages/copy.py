"""Copy Kaldi archives, to change their form, pick items, or join several.

An input may also be NumPy's: FILE.npz, a folder of .npy files, or MATRIX.npy,KEYS.

\b
Example:
  spkver copy ark:feats.ark ark,scp:copy.ark,copy.scp
"""

from pathlib import Path

import click

from spkver.cli.params import InArchive, OutArchive, items_option
from spkver.cli.stage import stage, switch
from spkver.errors import InputError
from spkver.io.archives import Archive, join_archives
from spkver.io.lists import read_ids
from spkver.io.specifiers import ReadSpec, WriteSpec


@stage
@items_option
@switch("compress", False, "Store matrices in about one byte a value, as Kaldi's copy-feats does.")
@click.argument("rspec", type=InArchive(), nargs=-1, required=True)
@click.argument("wspec", type=OutArchive())
def command(items: Path | None, compress: bool, rspec: tuple[ReadSpec, ...], wspec: WriteSpec) -> str:
    archives = [Archive(spec) for spec in rspec]
    wanted = set(read_ids(items)) if items else None
    if missing := sorted((wanted or set()).difference(*(archive.keys for archive in archives))):
        raise InputError(f"{items}: {len(missing)} item(s) are in no input, first '{missing[0]}'")
    return f"copied {join_archives(archives, wspec, wanted, compress)} records"
