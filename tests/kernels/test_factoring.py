import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from tests.support import score_table, write


def test_an_svm_on_an_imported_kernel_is_that_on_the_precomputed_one(spkver, rng):
    np.save("kernel.npy", kernel := rbf_kernel(rng.normal(size=(40, 3))))
    write("keys", "".join(f"i{number}\n" for number in range(40)))
    spkver("import-kernel", "kernel.npy,keys", "ark:v.ark")
    background = write("background", "".join(f"i{number}\n" for number in range(3, 30)))
    spkver("train-svm", "--background", background, "ark:v.ark", write("enroll", "m i0 i1 i2\n"), "svm")
    spkver("score", "svm", "ark:v.ark", write("trials", "".join(f"m i{n}\n" for n in range(30, 40))), "scores")
    oracle = SVC(C=100, kernel="precomputed").fit(kernel[:30, :30], np.arange(30) < 3)
    np.testing.assert_allclose(
        list(score_table("scores").values()), oracle.decision_function(kernel[30:, :30]), atol=0.01
    )
    for wrong, cause in (
        (1 - kernel, "A distance is no kernel"),
        (kernel[::-1], "not symmetric"),
        (kernel[:, :9], "40 x 9"),
    ):
        np.save("kernel.npy", wrong)
        spkver("import-kernel", "kernel.npy,keys", "ark:v.ark", fails=cause)
