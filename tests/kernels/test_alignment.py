from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from spkver.arrays import dense
from spkver.io.archives import write_archive
from spkver.io.vectors import VectorArchive, row_records
from spkver.kernels import alignment
from spkver.kernels.alignment import Labelled, aligned_mapping
from tests.support import write

SPEAKERS = np.repeat(list("abcdefghijkl"), 5)
LABELLED = 40


@pytest.fixture
def rows(rng):
    return 1 + np.repeat(rng.normal(size=(12, 6)), 5, axis=0) + rng.normal(size=(60, 6))


def target_matrix(balanced, size):
    target = np.zeros((size, size))
    target[:LABELLED, :LABELLED] = np.where(
        SPEAKERS[:LABELLED, None] == SPEAKERS[:LABELLED], 1, -1 / 7 if balanced else -1
    )
    return target


def nine_steps(x, target, ridge):
    """Section 3.4 as printed, with items as columns, keeping the directions of positive weight."""
    projection, kernel, found = np.eye(len(target)), 0, []
    for _ in x:
        values, vectors = np.linalg.eig(
            np.linalg.inv(ridge * np.eye(len(x)) + x @ x.T) @ x @ projection @ target @ projection @ x.T
        )
        if values.real.max() < 1e-6:
            break
        v = x.T @ vectors[:, values.real.argmax()].real
        found.append(v := v / np.linalg.norm(v))
        kernel = kernel + max(v @ target @ v, 0) * np.outer(v, v)
        projection = np.eye(len(target)) - np.array(found).T @ np.array(found)
    return kernel


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize("items", [LABELLED, 60])
def test_one_eigenproblem_equals_the_papers_loop_for_a_tiny_ridge(balanced, items, rows):
    x, target, labelled = (
        rows[:items],
        target_matrix(balanced, items),
        Labelled.of(rows[:LABELLED], SPEAKERS[:LABELLED], balanced),
    )
    aligned = x @ aligned_mapping(labelled, x.T @ x, 1e-7, "directions")
    np.testing.assert_allclose(aligned @ aligned.T, nine_steps(x.T, target, 1e-7), atol=1e-6)


@pytest.mark.parametrize("largest_dense_dim", [2, 256])
@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize("ridge", [0.0001, 0.01, 0.3, 1])
def test_the_loop_is_the_papers_at_the_shipped_ridges(ridge, balanced, largest_dense_dim, rows, monkeypatch):
    monkeypatch.setattr(alignment, "LARGEST_DENSE_DIM", largest_dense_dim)
    x = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    labelled, printed = (
        Labelled.of(x[:LABELLED], SPEAKERS[:LABELLED], balanced),
        nine_steps(x.T, target_matrix(balanced, 60), ridge),
    )
    loop, at_once = (x @ aligned_mapping(labelled, x.T @ x, ridge, method) for method in ("loop", "directions"))
    np.testing.assert_allclose(loop @ loop.T, printed, atol=1e-5)
    assert ridge < 1 or not np.allclose(at_once @ at_once.T, printed, atol=1e-3)


def test_spectrum_optimisation_and_the_alignment_are_the_papers(rows):
    x, target, labelled = (
        rows[:LABELLED],
        target_matrix(True, LABELLED),
        Labelled.of(rows[:LABELLED], SPEAKERS[:LABELLED], True),
    )
    expected = sum((v @ target @ v) * np.outer(v, v) for v in np.linalg.eigh(x @ x.T)[1].T[-6:])
    mapping = aligned_mapping(labelled, x.T @ x, 0, "spectrum")
    np.testing.assert_allclose(x @ mapping @ mapping.T @ x.T, expected, atol=1e-9)
    for kernel, ours in ((x @ x.T, labelled.alignment()), (expected, labelled.alignment(mapping))):
        assert ours == pytest.approx((kernel * target).sum() / np.linalg.norm(kernel) / np.linalg.norm(target))


@pytest.mark.parametrize("as_stored", [np.asarray, sparse.csr_array])
def test_the_stage_writes_equation_22(as_stored, spkver, rows):
    keys = [f"item{number:02d}" for number in range(60)]
    write_archive("ark:in.ark", row_records(keys, as_stored(rows)))
    write("utt2spk", "".join(f"{key} {speaker}\n" for key, speaker in zip(keys, SPEAKERS, strict=True)))
    lists = ["--background", write("background", "\n".join(keys[:LABELLED])), "--utt2spk=utt2spk", "--ridge=1e-7"]
    log = spkver(
        "align-kernel", *lists, "--unlabelled", "--pca=6", "--figure=f.svg", "ark:in.ark", "ark:out.ark"
    ).stderr
    assert "keep 100.0% of the energy" in log
    outside, written = np.arange(60) >= LABELLED, VectorArchive("ark:out.ark").rows(keys)
    expected = 0.7 * rows @ rows.T + 0.3 * nine_steps(rows.T, target_matrix(True, 60), 1e-7) * np.outer(
        outside, outside
    )
    assert sparse.issparse(written) == (as_stored is sparse.csr_array)
    np.testing.assert_allclose(dense(written @ written.T), expected, atol=1e-4)

    def last_vector(stored):
        write_archive("ark:in.ark", row_records(keys, as_stored(stored)))
        spkver("align-kernel", *lists, "--pca=4", "ark:in.ark", "ark:out.ark")
        return dense(VectorArchive("ark:out.ark").rows(keys[-1:]))

    np.testing.assert_array_equal(last_vector(rows), last_vector(rows * np.where(np.arange(60) == 50, 9, 1)[:, None]))


@pytest.mark.parametrize(
    ("known", "whose", "has_pairs"), [(60, "outside", True), (LABELLED, "in", True), (0, "in", False)]
)
def test_the_figure_is_drawn_however_few_speakers_are_known(known, whose, has_pairs, spkver, rows):
    keys = [f"item{number:02d}" for number in range(60)]
    write_archive("ark:in.ark", row_records(keys, rows))
    write("utt2spk", "".join(f"{key} {SPEAKERS[n] if n < known else key}\n" for n, key in enumerate(keys)))
    write("background", "\n".join(keys[:LABELLED]))
    spkver("align-kernel", "--background=background", "--utt2spk=utt2spk", "--figure=f.svg", "ark:in.ark", "ark:out")
    drawing = Path("f.svg").read_text()
    assert f"kernel value, {whose} the background" in drawing
    assert ("same speaker" in drawing) == has_pairs


def test_a_saved_alignment_serves_every_mix_and_only_impostors_lose_their_aligned_part(spkver, rows):
    keys = [f"item{number:02d}" for number in range(60)]
    write_archive("ark:in.ark", row_records(keys, rows))
    write("utt2spk", "".join(f"{key} {speaker}\n" for key, speaker in zip(keys, SPEAKERS, strict=True)))
    lists = ["--background", write("background", "\n".join(keys[:LABELLED])), "--utt2spk=utt2spk"]
    spkver("align-kernel", *lists, "--mix=0.5", "--write-model=aligned.mdl", "ark:in.ark", "ark:zeroed.ark")
    spkver("align-kernel", "--model=aligned.mdl", "--mix=0.5", "ark:in.ark", "ark:whole.ark")
    spkver("align-kernel", "--model=aligned.mdl", "--ridge=5", "ark:in.ark", "ark:x", fails="learned with --ridge=0.1")
    write("enroll", "cohort item00 item01\nreal item50 item51\n")
    svms = {}
    for name in ("zeroed", "whole"):
        spkver("train-svm", *lists, f"ark:{name}.ark", "enroll", f"{name}.mdl")
        svms[name] = np.load(f"{name}.mdl")
    np.testing.assert_allclose(svms["whole"]["real"], svms["zeroed"]["real"], atol=1e-5)
    assert svms["whole"]["cohort"][6:-1].all()
