"""Options of the stages that read audio."""

import click

from spkver.cli.params import InArchive, channel_option, items_option, part_option, together
from spkver.cli.stage import switch

# Those that a stage passes on to `AudioItems.of_folder`.
audio_options = together(
    items_option,
    channel_option,
    switch("skip-failed", False, "Go on when an item's audio cannot be read, and treat the item as empty."),
    part_option,
)
speech_option = click.option(
    "--speech", type=InArchive(), help="Take the speech from detect-speech's output, and do not detect it again."
)
