"""Speaker verification in the Kaldi style. `System` uses a trained system from Python; see docs/saved-systems.md."""

import importlib

TYPE_CHECKING = False  # importing `typing` would slow every command's start
if TYPE_CHECKING:
    from spkver.errors import InputError
    from spkver.system.saved.system import Identification, System, Verification
    from spkver.system.saved.utterances import Utterance
    from spkver.system.saved.voice import Voice

__version__ = "2.0.0"
__all__ = ["Identification", "InputError", "System", "Utterance", "Verification", "Voice"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'spkver' has no attribute '{name}'")
    return getattr(importlib.import_module("spkver.system.saved.system"), name)
