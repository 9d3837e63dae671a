"""What the blanks in a recipe's lines stand for, given the name of a system. recipes/lib/systems.sh lists them."""

import re
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from spkver.io.specifiers import ReadSpec
from spkver.planning.lines import Values
from spkver.system.names import FRAME_KINDS, PROJECTIONS, UBM_KINDS, SystemName

PAPER_FRONT_END = "paper"
ALIGNMENT_METHODS = {"align": "loop", "eigalign": "directions"}


def vectors_specifier(name: SystemName, work: Path, group: str, embeddings: Mapping[str, str]) -> str:
    if name.family == "embedding" and not name.maps and not _is_slow_to_read(embeddings[name.variant]):
        return embeddings[name.variant]
    if name.family in ("embedding", "network") and not name.maps:
        return f"ark:{work}/features/{name.vectors}.ark"
    return f"ark:{work / group / name.vectors}/vectors.ark"


@cache
def _is_slow_to_read(specifier: str) -> bool:
    """A pipe, or NumPy files with an array for each item, are worth one copy into an archive."""
    spec = ReadSpec.parse(specifier)
    if spec.path and spec.is_numpy and zipfile.is_zipfile(spec.path):
        with zipfile.ZipFile(spec.path) as arrays:
            return len(arrays.namelist()) > 2
    return spec.path is None or spec.path.is_dir()


def name_values(name: SystemName, work: Path, group: str, embeddings: Mapping[str, str]) -> Values:
    form = "".join(name.kind.partition("-")[1:])
    values: dict[str, str | tuple[str, ...]] = {
        "variant": f"@{name.variant}" * bool(name.variant),
        "form": form,
        "joined": str(form == "-joined").lower(),
        "norm": f"-{name.norm}" * bool(name.norm),
    }
    if name.family == "embedding":
        values["imported"] = embeddings[name.variant]
    if name.number:
        values["transitions" if name.family == "tupsk" else "order"] = name.number
    values["front"] = name.variant if name.variant and name.family in UBM_KINDS else PAPER_FRONT_END
    if name.family not in FRAME_KINDS:
        values |= {"name": name.vectors, "vectors": vectors_specifier(name, work, group, embeddings)}
    if name.maps:
        values["unmapped"] = vectors_specifier(name._replace(maps=name.maps[:-1]), work, group, embeddings)
        if name.maps[-1] in PROJECTIONS:
            values["projection"] = name.maps[-1]
        elif alignment := re.fullmatch(r"(?:pca(\d+)-)?([a-z]+)(.*)", name.maps[-1]):
            pca, method, mix = alignment.groups()
            values |= {"pca": (pca,) if pca else (), "method": ALIGNMENT_METHODS[method], "mix": mix}
    return values
