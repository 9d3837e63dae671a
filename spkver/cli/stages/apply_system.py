"""Score a trial list on a data folder with a saved system, as log-likelihood ratios.

\b
Example:
  spkver apply-system my-system task/data task/split2/enroll task/split2/trials llr.txt
"""

import re
from pathlib import Path
from typing import Any

import click

from spkver.cli.decisions import recording_options
from spkver.cli.params import AUDIO_FOLDER, InFile, InFolder, part_option
from spkver.cli.scoring_options import trial_arguments
from spkver.cli.stage import stage, switch
from spkver.io.specifiers import ReadSpec
from spkver.system.saved.applying import apply_to_list
from spkver.system.saved.corpus import Corpus
from spkver.system.saved.system import System


@stage
@switch("calibrate", True, "Without it, the scores are those of the recipe.")
@click.option("--embeddings", metavar="[SET=]VECTORS", multiple=True, help="For a system on imported embeddings.")
@switch("skip-failed", False, "Go on when an item's audio cannot be read, and give its trials no evidence.")
@part_option
@recording_options
@click.argument("data_dir", type=InFolder(*AUDIO_FOLDER.patterns, "text", "ctm", "transcripts/**/*.*", is_heavy=True))
@click.argument("enroll", type=InFile())
@trial_arguments
def command(calibrate: bool, embeddings: tuple[str, ...], system_dir: Path, data_dir: Path, **options: Any) -> str:
    system, named = System.load(system_dir), (re.fullmatch(r"(?:(\w+)=)?(.*)", word, re.DOTALL) for word in embeddings)
    sets = {match[1] or "": ReadSpec.parse(match[2]) for match in named if match}
    corpus = Corpus(system.chains, data_dir, sets, options.pop("channel"), options.pop("skip_failed"))
    return apply_to_list(corpus, system.calibration if calibrate else None, data_dir, **options)
