"""An enrolled speaker."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from spkver.io.models import Model, write_model
from spkver.system.saved.member import Enrolled

KIND = "voice"
SUFFIX = ".voice"


@dataclass(frozen=True, eq=False)
class Voice:
    """What `System.enroll` learned of one speaker. It can recognise that person, so treat it as personal data."""

    members: tuple[Enrolled, ...]
    speech_seconds: float
    system_name: str
    system_digest: str
    path: Path | None = None  # the file that it was read from

    def save(self, path: str | PathLike[str]) -> None:
        """Write the voice to a file, by convention NAME.voice."""
        arrays = {f"{n}/{name}": array for n, own in enumerate(self.members) for name, array in own._asdict().items()}
        system = {"system": self.system_name, "system_digest": self.system_digest}
        write_model(Path(path), KIND, arrays, settings={"speech_seconds": self.speech_seconds}, input=system)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Voice":
        """Read a file from `save` or `spkver enroll`."""
        stored = Model(Path(path), KIND)
        count = len(stored.names) // len(Enrolled._fields)
        members = tuple(Enrolled(*(stored[f"{n}/{name}"] for name in Enrolled._fields)) for n in range(count))
        system = stored.input["system"], stored.input["system_digest"]
        return cls(members, stored.settings["speech_seconds"], *system, path=stored.path)
