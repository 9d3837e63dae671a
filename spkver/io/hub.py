"""Networks on the Hugging Face hub, named as hf:OWNER/REPOSITORY/FILE[@REVISION]."""

import re
from pathlib import Path

from spkver.errors import InputError

PREFIX = "hf:"
_ADDRESS = re.compile(r"(?P<repository>[^/@]+/[^/@]+)/(?P<file>[^@]+)(?:@(?P<revision>.+))?")


def fetch_network(model: str) -> Path:
    """The file that `model` names. One on the hub is downloaded into the user's cache, unless it is there already.

    The path in the cache holds the commit, so jobs that are given it all run the same revision.
    """
    if not model.startswith(PREFIX):
        return Path(model)
    address = _ADDRESS.fullmatch(model.removeprefix(PREFIX))
    if not address or {"", ".", ".."} & set(address["file"].split("/")):
        raise InputError(f"{model}: name a file on the hub as hf:OWNER/REPOSITORY/FILE, and any revision after an @")
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(address["repository"], address["file"], revision=address["revision"]))
    except (errors.EntryNotFoundError, OSError, ValueError) as error:
        cause = " ".join(str(error.__cause__ or error).split())
        raise InputError(f"{model}: could not be fetched; download it yourself and give its path ({cause})") from None
