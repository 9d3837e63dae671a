"""The `spkver` command, which finds a stage by name and imports only that one."""

import atexit
import gc
import importlib
import logging
import os
from pathlib import Path

import click

from spkver import __version__

STAGE_FOLDER = Path(__file__).with_name("stages")
NAME_WIDTH = 17
# In the order of the chain. Only recipes call the stages that are not here.
HELP_GROUPS = {
    "Run an experiment": "prepare validate recipe",
    "Use a trained system": "pack-system apply-system enroll verify identify",
    "1. Features": "detect-speech extract-mfcc extract-embedding extract-prosody* extract-artic*",
    "2. The UBM": "train-ubm* select-components adapt-gmm",
    "3. One vector for each item": "train-psk map-psk* map-gsv train-ivector map-ivector map-anchor "
    "quantize-prosody count-ngrams lexical-ngrams*",
    "4. Linear maps": "align-kernel* train-projection project",
    "5. Models and scores": "train-svm* score* score-gmm score-umpsk train-plda score-pairs normalize-scores fuse",
    "6. Results": "eer* compare report",
    "Tools": "show copy plot-item make-lists import-kernel convert-ubm train-artic check-artic",
}


class Stages(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(path.stem.replace("_", "-") for path in STAGE_FOLDER.glob("[a-z]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"spkver.cli.stages.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, stages in HELP_GROUPS.items():
            with formatter.section(title):
                names = stages.split()
                formatter.write_dl(
                    [(name.replace("*", " *").ljust(NAME_WIDTH), _purpose(name.strip("*"))) for name in names]
                )


def _purpose(stage: str) -> str:
    """The first line of a stage's docstring, read as text because importing every stage takes a second."""
    source = (STAGE_FOLDER / f"{stage.replace('-', '_')}.py").read_text(encoding="utf-8")
    return source.partition("\n")[0].strip('r"')


@click.group(cls=Stages, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, prog_name="spkver")
@click.pass_context
def spkver(context: click.Context) -> None:
    """Speaker verification in the Kaldi style.

    Start with `spkver recipe demo`. `spkver STAGE --help` explains a stage. A * marks the nine main stages of the two
    papers.
    """
    name = "recipe" if context.invoked_subcommand == "run-steps" else context.invoked_subcommand
    logging.addLevelName(logging.INFO, "")
    logging.addLevelName(logging.WARNING, "warning: ")
    logging.basicConfig(format=f"{name}: %(levelname)s%(message)s", force=True)
    logging.getLogger("spkver").setLevel(logging.INFO)


def main() -> None:
    # Our own threads do the parallel work: BLAS threads beside them would oversubscribe the node.
    os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    # Freeing one large block makes glibc keep later ones, where it would fault each item's pages in anew.
    bytes(31 << 20)
    # Collecting garbage among the libraries' objects, as they load and again at the exit, takes a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    spkver(prog_name="spkver")
