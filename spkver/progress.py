"""Progress: a bar on a terminal, and a plain line now and then in a log."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

SECONDS_BETWEEN_LINES = 10

log = logging.getLogger("spkver")


def progress(items: Iterable[Item], total: int, unit: str = "items", plain_lines: bool = True) -> Iterator[Item]:
    if sys.stderr.isatty():
        from tqdm import tqdm
        from tqdm.contrib.logging import logging_redirect_tqdm

        with logging_redirect_tqdm():
            yield from tqdm(items, total=total, unit=f" {unit}", leave=False, delay=0.5)
        return
    last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if plain_lines and time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
            log.info("%d of %d %s", done, total, unit)
            last_line = time.monotonic()
