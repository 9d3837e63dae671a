"""Numba, for the few loops that NumPy cannot do at half the speed.

The cache below uses Numba's internals, which is why its version is capped.
"""

import hashlib
import inspect
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}


def compiled(function: Function) -> Function:
    """Compile on first use, keep the code on disk, and let threads run it side by side."""
    dispatcher: Any = numba.njit(**OPTIONS)(function)
    with suppress(RuntimeError):  # no folder can be written, as in a container: each process then compiles anew
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """A part of compiled functions, which becomes part of their code."""
    return cast(Function, numba.njit(forceinline=True, **OPTIONS)(function))


@cache
def _sources_digest(folder: Path) -> bytes:
    """Compiled code includes the helpers that it calls, and Numba would not notice a change in their files."""
    return hashlib.sha256(b"".join(map(Path.read_bytes, [Path(__file__), *sorted(folder.glob("*.py"))]))).digest()


class _Cache(FunctionCache):  # type: ignore[misc]
    """Each version has a file of its own: in Numba's shared index, jobs that compile at once can swap their entries."""

    def _path(self, signature: Any, codegen: Any) -> Path:
        version = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._impl.filename_base}.{version}.nbc")

    @property
    def _stamp(self) -> bytes:
        return _sources_digest(Path(inspect.getfile(self._py_func)).parent) + f"{numba.__version__}\n".encode()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first load its whole compiler, and SciPy with it, which takes longer than most short runs.
        try:
            data = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        if not data.startswith(self._stamp):
            return None
        rtsys.initialize(context)
        return self._impl.rebuild(context, pickle.loads(data.removeprefix(self._stamp)))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not self._impl.check_cachable(result):
            return
        path = self._path(signature, result.codegen)
        partial = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            partial.write_bytes(self._stamp + dumps(self._impl.reduce(result)))
            partial.replace(path)
        except OSError:  # a full disk costs only the next run's time
            with suppress(OSError):
                partial.unlink()
