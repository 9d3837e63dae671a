"""libsvm on a precomputed kernel. Its Python layer takes far longer to convert a kernel than libsvm to train."""

import ctypes

import numpy as np
from libsvm import svm

from spkver.arrays import Bools, Floats

TOLERANCE = 1e-3  # libsvm's default


def solve(kernel: Floats, is_target: Bools, c: float) -> tuple[Floats, float]:
    """Coefficients and bias such that `kernel @ coefficients + bias` is positive on the target's side."""
    size = len(kernel)
    # A node is a padded index, unused here, and a double. The first node of a row holds its serial number.
    nodes = np.empty((size, size + 1, 2))
    nodes[:, 0, 1], nodes[:, 1:, 1] = np.arange(1, size + 1), kernel
    row_addresses = nodes.ctypes.data + nodes.strides[0] * np.arange(size, dtype=np.uintp)
    labels = np.where(is_target, 1.0, -1.0)
    problem = svm.svm_problem.__new__(svm.svm_problem)
    problem.l = size
    problem.y = labels.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
    problem.x = row_addresses.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(svm.svm_node)))
    parameters = svm.svm_parameter(f"-t 4 -c {float(c)!r} -e {TOLERANCE} -q")
    svm.libsvm.svm_set_print_string_function(parameters.print_func)
    if hasattr(svm.libsvm, "omp_set_num_threads"):
        svm.libsvm.omp_set_num_threads(1)  # its OpenMP threads spin against ours, which can cost twenty times the time
    model = svm.toPyModel(svm.libsvm.svm_train(problem, parameters))
    sign = model.label[0]  # libsvm's positive side is that of the label which it lists first
    coefficients = np.zeros(size)
    coefficients[np.array(model.sv_indices[: model.l]) - 1] = model.sv_coef[0][: model.l]
    return sign * coefficients, -sign * model.rho[0]
