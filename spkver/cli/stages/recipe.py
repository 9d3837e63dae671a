"""Run a shipped recipe, or copy the recipes and conf/ out to edit them.

NAME is demo, one_conversation, extended_data, nist2001/one_conversation or nist2001/extended_data. ARGS go to its
script, and `spkver recipe NAME --help` lists them.

\b
Examples:
  spkver recipe one_conversation --systems gmm,upsk --train-ubm.components=32 task exp
  spkver recipe --copy my-recipes
"""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import click

from spkver.cli.stage import stage
from spkver.errors import InputError
from spkver.shipped import shipped_folder


@stage
@click.option("--copy", type=click.Path(path_type=Path), metavar="DIR", help="Write DIR/recipes and DIR/conf.")
@click.argument("name", required=False)
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def command(copy: Path | None, name: str | None, args: tuple[str, ...]) -> str:
    if copy:
        return _copy_out(copy)
    recipes = shipped_folder("recipes")
    scripts = {
        str(path.relative_to(recipes).with_suffix("")).removesuffix("/run"): path
        for path in sorted(recipes.glob("*/*.sh"))
        if path.parent.name != "lib"
    }
    if name not in scripts:
        raise InputError(f"{f'there is no recipe {name!r}' if name else 'name a recipe'}: choose {', '.join(scripts)}")
    # The script's `spkver` must be this one, also where its environment is not activated.
    folders = [str(Path(sys.argv[0]).absolute().parent), sysconfig.get_path("scripts"), os.environ.get("PATH", "")]
    os.environ["PATH"] = os.pathsep.join(folders)
    return os.execvp("bash", ["bash", str(scripts[name]), *args])


command.allow_interspersed_args = False


def _copy_out(folder: Path) -> str:
    for name in ("recipes", "conf"):
        if (folder / name).exists():
            raise InputError(f"{folder / name}: exists, and may hold your edits; name another folder")
    for name in ("recipes", "conf"):
        shutil.copytree(shipped_folder(name), folder / name, copy_function=shutil.copyfile)
    for script in (folder / "recipes").glob("*/*.sh"):
        script.chmod(0o755)
    return f"wrote {folder / 'recipes'} and {folder / 'conf'}"
