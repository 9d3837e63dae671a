"""libsvm on a precomputed kernel, through its C interface.

Its Python layer takes far longer to convert a kernel, or just to import SciPy and Numba, than libsvm takes to train.
"""

import ctypes
from ctypes import POINTER, byref, c_double, c_int, c_void_p
from importlib.util import find_spec

import numpy as np

from spkver.arrays import Bools, Floats

TOLERANCE = 1e-3  # libsvm's default
PRECOMPUTED = 4  # a kernel_type
CACHE_MEGABYTES = 100


class Problem(ctypes.Structure):
    _fields_ = (("l", c_int), ("y", c_void_p), ("x", c_void_p))


class Parameters(ctypes.Structure):
    _fields_ = (
        *((name, c_int) for name in ("svm_type", "kernel_type", "degree")),
        *((name, c_double) for name in ("gamma", "coef0", "cache_size", "eps", "C")),
        ("nr_weight", c_int),
        *((name, c_void_p) for name in ("weight_label", "weight")),
        *((name, c_double) for name in ("nu", "p")),
        *((name, c_int) for name in ("shrinking", "probability")),
    )


class ModelStart(ctypes.Structure):
    """The first fields of svm_model, as far as they are read here."""

    _fields_ = (
        ("param", Parameters),
        *((name, c_int) for name in ("nr_class", "l")),
        ("SV", c_void_p),
        ("sv_coef", POINTER(POINTER(c_double))),
        ("rho", POINTER(c_double)),
    )


_extension = find_spec("libsvm.clib")
assert _extension is not None
_libsvm = ctypes.CDLL(_extension.origin)
_libsvm.svm_train.restype = POINTER(ModelStart)
# A C function that only reads a string keeps libsvm quiet without a call into Python, which would wait for the GIL.
_libsvm.svm_set_print_string_function(ctypes.CDLL(None).strlen)


def solve(kernel: Floats, is_target: Bools, c: float) -> tuple[Floats, float]:
    """Coefficients and bias such that `kernel @ coefficients + bias` is positive on the target's side."""
    size = len(kernel)
    # A node is a padded index, unused here, and a double. The first node of a row holds its serial number.
    nodes = np.empty((size, size + 1, 2))
    nodes[:, 0, 1], nodes[:, 1:, 1] = np.arange(1, size + 1), kernel
    row_addresses = nodes.ctypes.data + nodes.strides[0] * np.arange(size, dtype=np.uintp)
    labels = np.where(is_target, 1.0, -1.0)
    problem = Problem(size, labels.ctypes.data, row_addresses.ctypes.data)
    parameters = Parameters(kernel_type=PRECOMPUTED, cache_size=CACHE_MEGABYTES, eps=TOLERANCE, C=c, shrinking=1)
    if hasattr(_libsvm, "omp_set_num_threads"):
        _libsvm.omp_set_num_threads(1)  # its OpenMP threads spin against ours, which can cost twenty times the time
    model = _libsvm.svm_train(byref(problem), byref(parameters))
    try:
        count, classes = model.contents.l, (c_int * 2)()
        serial_numbers = (c_int * count)()
        _libsvm.svm_get_sv_indices(model, serial_numbers)
        _libsvm.svm_get_labels(model, classes)
        coefficients = np.zeros(size)
        coefficients[np.frombuffer(serial_numbers, np.intc) - 1] = model.contents.sv_coef[0][:count]
        # libsvm's positive side is that of the label which it lists first.
        return classes[0] * coefficients, -classes[0] * model.contents.rho[0]
    finally:
        _libsvm.svm_free_and_destroy_model(byref(model))
