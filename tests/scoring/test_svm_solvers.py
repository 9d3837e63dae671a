import ctypes

import numpy as np
import pytest
from libsvm import svm, svmutil

from spkver.scoring import libsvm_solver
from spkver.scoring.svm_screening import rough_decisions


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (libsvm_solver.Problem, svm.svm_problem),
        (libsvm_solver.Parameters, svm.svm_parameter),
        (libsvm_solver.ModelStart, svm.svm_model),
    ],
)
def test_the_structures_are_libsvms(ours, theirs):
    for name, _ in ours._fields_:
        own, other = getattr(ours, name), getattr(theirs, name)
        assert (own.offset, own.size) == (other.offset, other.size)
    assert (ctypes.sizeof(svm.svm_node), svm.svm_node.value.offset) == (16, 8)


def problem(rng, items):
    rows = rng.normal(size=(items, 40)).astype(np.float32) / 6
    rows[:6, :8] += 0.3
    return rows, np.arange(items) < 6


def test_the_c_interface_gives_what_libsvms_python_layer_does(rng, capfd):
    rows, is_target = problem(rng, 60)
    coefficients, bias = libsvm_solver.solve(rows @ rows.T, is_target, 3)
    assert capfd.readouterr() == ("", "")
    model = svmutil.svm_train(np.where(is_target, 1, -1), rows.tolist(), "-t 0 -c 3 -q")
    theirs = svmutil.svm_predict([], rows.tolist(), model, "-q")[2]
    np.testing.assert_allclose(rows @ rows.T @ coefficients + bias, np.ravel(theirs), atol=3e-3)


@pytest.mark.parametrize("c", [1, 100])
def test_the_guess_is_near_libsvms_solution(c, rng):
    rows, is_target = problem(rng, 900)
    kernel = rows @ rows.T
    coefficients, bias = libsvm_solver.solve(kernel, is_target, c)
    exact = (kernel @ coefficients + bias)[6:]
    guess, _ = rough_decisions(kernel[6:, 6:].copy(), kernel[:6, :6], kernel[:6, 6:].copy(), ~is_target[6:], float(c))
    assert np.corrcoef(guess, exact)[0, 1] > 0.9
