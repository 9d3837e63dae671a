"""The cache of compiled code, which rests on Numba's internals."""

import sys

import pytest

from tests.support import ENVIRONMENT, ROOT, run, write

PROGRAM = """
import sys
import numpy as np
from spkver.compiled import compiled
from helper import step

@compiled
def counted(size):
    values = np.empty(size)
    values[0] = step()
    return values

print(counted(2)[0], sum(counted.stats.cache_hits.values()), "scipy.linalg" in sys.modules)
"""
HELPER = "from spkver.compiled import inlined\n@inlined\ndef step(): return {}\n"


@pytest.fixture
def program(tmp_path):
    write(tmp_path / "program.py", PROGRAM)

    def output(step, **environment):
        write(tmp_path / "helper.py", HELPER.format(step))
        environment = {**ENVIRONMENT, "PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": "", **environment}
        return run(sys.executable, "-B", tmp_path / "program.py", env=environment).stdout.split()

    return output


def test_code_is_loaded_without_the_compiler_until_a_helper_changes(program):
    assert program(1)[:2] == ["1.0", "0"]
    assert program(1) == ["1.0", "1", "False"]
    assert program(2)[:2] == ["2.0", "0"]


def test_with_nowhere_to_write_the_code_still_runs(program, tmp_path):
    """Files stand where the folders would be made, which stops even root."""
    blocked = str(write(tmp_path / "__pycache__", ""))
    assert program(1, HOME=blocked, XDG_CACHE_HOME=blocked)[:2] == ["1.0", "0"]
