"""What the scripts that train a shipped network on clean speech, rooms and noises all take."""

from pathlib import Path

import click

from spkver.cli.params import together

training_arguments = together(
    click.option("--seed", default=0, show_default=True),
    *(click.argument(name, type=Path) for name in ("data_dir", "background", "rooms", "noises", "model")),
)
