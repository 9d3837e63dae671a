"""Save a system of an experiment in a folder of its own, calibrated, for use on new recordings.

NAME is one whose scores the experiment has. Its scores become log-likelihood ratios, learned from the task's labelled
trials and shorter excerpts of them, so the task's audio must still be there. Without labels, the experiment is run
again with some background speakers held out, and those serve.

\b
Example:
  spkver pack-system exp gmm my-system
"""

from pathlib import Path

import click

from spkver.cli.params import seed_option
from spkver.cli.stage import stage
from spkver.system.saved.saving import save_system

FOLDER = click.Path(file_okay=False, path_type=Path)


@stage
@click.option(
    "--split", multiple=True, show_default="all", help="Learn the fusion and the calibration from this split."
)
@seed_option
@click.argument("exp_dir", type=FOLDER)
@click.argument("name")
@click.argument("system_dir", type=FOLDER)
def command(split: tuple[str, ...], seed: int, exp_dir: Path, name: str, system_dir: Path) -> str:
    return save_system(exp_dir, name, system_dir, split, seed)
