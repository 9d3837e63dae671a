"""What the stages that use a saved system on single recordings share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from spkver.cli.params import POSITIVE, SHARE, InFolder, channel_option, together
from spkver.errors import InputError
from spkver.system.saved.system import CAUTIOUS, System
from spkver.system.saved.utterances import Utterance

COSTS = ("p_target", "c_miss", "c_fa")

system_argument = click.argument("system_dir", type=InFolder("*", "models/*"))
recording_options = together(channel_option, system_argument)
# The options for `threshold_of`.
decision_options = together(
    click.option("--json/--no-json", "as_json", help="Print one JSON object for each recording."),
    click.option("--p-target", type=SHARE, default=CAUTIOUS.p_target, help="Prior of a true claim."),
    click.option("--c-miss", type=POSITIVE, default=CAUTIOUS.c_miss, help="Cost of rejecting the true speaker."),
    click.option("--c-fa", type=POSITIVE, default=CAUTIOUS.c_fa, help="Cost of accepting an impostor."),
    click.option("--false-alarm-rate", type=SHARE, help="In place of those three: the share of impostors to accept."),
    recording_options,
)


def utterances(names: Sequence[str], channel: int | None) -> list[Utterance]:
    return [Utterance(Path(name), channel=channel) for name in names]


def threshold_of(system: System, options: dict[str, Any]) -> float:
    source_of = click.get_current_context().get_parameter_source
    if options["false_alarm_rate"] and ParameterSource.COMMANDLINE in map(source_of, COSTS):
        raise InputError("give either --false-alarm-rate or a prior and costs")
    return system.threshold(**{name: options[name] for name in (*COSTS, "false_alarm_rate")})
