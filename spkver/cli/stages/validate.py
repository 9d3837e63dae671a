"""Check a task folder, report all its problems at once, and summarise it.

Audio files are checked by their headers. The same audio under two ids is refused in a split's background and its
trials, and in a model's enrolment and its test. The output of commands in wav.scp is not checked.

\b
Example:
  spkver validate task
"""

from pathlib import Path

import click

from spkver.cli.params import COUNT, TASK_FOLDER, channel_option
from spkver.cli.stage import log, stage, switch
from spkver.errors import InputError
from spkver.io.validation import Validation

MOST_SHOWN = 200


@stage
@click.option("--sample-rate", type=COUNT, default=8000, help="Audio below this rate is a problem.")
@channel_option
@switch("check-audio", True, "Check each audio file's header.")
@click.argument("task_dir", type=TASK_FOLDER)
def command(sample_rate: int, channel: int | None, check_audio: bool, task_dir: Path) -> str:
    found = Validation(task_dir, sample_rate, channel, check_audio)
    for warning in _spread(found.warnings):
        log.warning("%s", warning)
    if found.problems:
        raise InputError("\n".join([f"{task_dir} has {len(found.problems)} problem(s):", *_spread(found.problems)]))
    click.echo("\n".join(found.summary))
    return f"no problems, {len(found.warnings)} warnings"


def _spread(messages: list[str]) -> list[str]:
    """The messages about each file, up to a limit, so that one wholly wrong list hides no other problem."""
    by_file: dict[str, list[str]] = {}
    for message in messages:
        by_file.setdefault(message.partition(":")[0], []).append(message)
    return [
        line
        for file, own in by_file.items()
        for line in own[:MOST_SHOWN] + [f"{file}: and {len(own) - MOST_SHOWN} more"] * (len(own) > MOST_SHOWN)
    ]
