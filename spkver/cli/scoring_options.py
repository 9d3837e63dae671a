"""What the scoring stages share."""

from collections.abc import Callable
from typing import Any

import click

from spkver.cli.params import InFile, OutFile, part_option, together
from spkver.system.protocols import BackEnd
from spkver.system.trial_scoring import Cohort, Models, Tests, score_list

trial_arguments = together(click.argument("trials", type=InFile()), click.argument("scores", type=OutFile()))


def scoring_options(cohort_models: str) -> Callable[[Any], Any]:
    """With `trial_arguments`, the options for `write_trial_scores`."""
    return together(
        click.option("--t-norm", type=InFile(), help=f"Normalise by each test's scores against {cohort_models}."),
        click.option("--z-norm", type=InFile(), help="Normalise by each model's scores against this list of items."),
        click.option("--top", type=click.IntRange(min=2), help="Adaptive: use only the highest so many of those."),
        part_option,
    )


def write_trial_scores(back_end: BackEnd, models: Models, t_norm: Models | None, tests: Tests, options: Any) -> str:
    cohort = Cohort.read(back_end, tests, t_norm, options["z_norm"], options["top"])
    return score_list(models, tests, cohort, options["trials"], options["part"], options["scores"])
