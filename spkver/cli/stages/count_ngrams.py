"""Count n-grams of symbols, from quantize-prosody or extract-artic, as sparse vectors of unit length.

Each input record is a vector of whole numbers. No n-gram spans a -1.

\b
Example:
  spkver count-ngrams --order 2 --background task/background ark:symbols.ark ark:prosody.ark
"""

from pathlib import Path
from typing import Any

import click
import numpy as np

from spkver.arrays import Ints
from spkver.cli.ngram_options import counter_for, ngram_options
from spkver.cli.params import InArchive, OutArchive
from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.io.archives import Archive, write_archive
from spkver.io.specifiers import ReadSpec, WriteSpec


@stage
@ngram_options(min_count=1)
@click.argument("rspec", type=InArchive())
@click.argument("wspec", type=OutArchive())
def command(items: Path | None, rspec: ReadSpec, wspec: WriteSpec, **options: Any) -> str:
    symbols = Archive(rspec)

    def symbols_of(key: str) -> Ints:
        record = symbols[key]
        if (
            not isinstance(record, np.ndarray)
            or record.ndim != 1
            or not (np.isfinite(record) & (record == np.rint(record))).all()
        ):
            raise InputError(f"{symbols.name}: key '{key}': is not a vector of whole numbers")
        return record.astype(np.int64)

    counter = counter_for(symbols_of, symbols.name, symbols.origin, **options)
    records = counter.records(symbols.listed(items), symbols_of)
    count = write_archive(wspec, records, symbols.origin | counter.origin)
    return f"{count} items, {len(counter.vocabulary)} n-grams"
