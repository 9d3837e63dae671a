"""What the two n-gram stages share."""

from collections.abc import Callable
from typing import Any

import click

from spkver.arrays import Ints
from spkver.cli.learned import learn_from_option, model_options, stored_model
from spkver.cli.params import COUNT, CommaList, items_option, together
from spkver.errors import naming
from spkver.features.ngrams import WEIGHTINGS
from spkver.io.lists import read_ids
from spkver.io.origins import Origin, require_same_origin
from spkver.progress import progress
from spkver.system.ngram_counter import KIND, NgramCounter


def ngram_options(min_count: int) -> Callable[[Callable[..., Any]], Any]:
    """--items, and the options for `counter_for`."""
    orders = CommaList(click.IntRange(1, 16))
    return together(
        click.option("--order", type=orders, default="1", help="One, or several as in 1,2,3."),
        click.option("--min-count", type=COUNT, default=min_count, help="Keep n-grams that occur so often."),
        click.option("--weighting", type=click.Choice(list(WEIGHTINGS)), default="count"),
        click.option("--min-size", type=click.IntRange(min=0), default=0, help="Keep at least so many n-grams."),
        click.option("--max-size", type=COUNT, help="Keep at most so many n-grams, the commonest."),
        learn_from_option,
        model_options("the vocabulary"),
        items_option,
    )


def counter_for(symbols_of: Callable[[str], Ints], source: object, origin: Origin, **options: Any) -> NgramCounter:
    """The counter in --model, or one learned from --background. `origin` is that of the symbols in `source`."""
    background, model, write_model = (options.pop(name) for name in ("background", "model", "write_model"))
    if stored := stored_model(model, KIND, background=background):
        require_same_origin(model, stored.input, source, origin)
        return NgramCounter.read(stored)
    items = read_ids(background)
    with naming(background):
        counter = NgramCounter.learn(map(symbols_of, progress(items, len(items))), options)
    if write_model:
        counter.write(write_model, origin)
    return counter
