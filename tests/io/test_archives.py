import struct
import tracemalloc
from pathlib import Path

import kaldi_native_io as kaldi
import numpy as np
import pytest

from spkver.errors import InputError
from spkver.io.archives import Archive, write_archive
from spkver.io.records import SparseVector
from tests.support import damaged, needs_kaldi, read_all, run, write

pytestmark = pytest.mark.usefixtures("spkver")


def random_records(rng):
    indices = np.sort(rng.choice(1000, rng.integers(0, 6), replace=False)).astype(np.int32)
    return {
        "matrix": rng.normal(size=rng.integers(1, 6, 2)).astype(np.float32),
        "vektör": rng.normal(size=rng.integers(1, 6)).astype(np.float32),
        "$(x);<'JOB|": rng.normal(size=rng.integers(2, 4, 2)),
        "sparse": SparseVector(indices, rng.normal(size=len(indices)).astype(np.float32), 1000),
    }


@pytest.mark.parametrize("flags", ["ark,scp", "ark,t,scp"])
def test_round_trips(flags, rng):
    for _ in range(30):
        records = random_records(rng)
        write_archive(f"{flags}:a b.ark,a.scp", records.items())
        for spec in ("ark:a b.ark", "scp:a.scp", "ark,s,cs:cat 'a b.ark' |"):
            found = read_all(spec)
            assert list(found) == list(records)
            for key, record in records.items():
                assert found[key].shape == record.shape
                for ours, theirs in zip(found[key], record, strict=True):
                    np.testing.assert_allclose(ours, theirs, rtol=1e-6)


@pytest.mark.parametrize("flags", ["ark", "ark,t"])
def test_damage_gives_a_message_in_little_memory(flags, rng):
    refused = 0
    tracemalloc.start()
    for _ in range(600):
        write_archive(f"{flags}:good.ark", random_records(rng).items())
        write("bad.ark", damaged(Path("good.ark").read_bytes(), rng))
        try:
            read_all("ark:bad.ark")
        except InputError as error:
            assert str(error).startswith("bad.ark: ")
            refused += 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert refused > 200
    assert peak < 100 << 20


def test_every_cut_inside_a_record_is_refused(rng):
    write_archive("ark:a.ark", [("key", rng.normal(size=(3, 2)).astype(np.float32))])
    data = Path("a.ark").read_bytes()
    for length in range(len("key "), len(data)):
        write("cut.ark", data[:length])
        with pytest.raises(InputError, match=r"cut\.ark: key 'key': cut short"):
            read_all("ark:cut.ark")


@pytest.mark.parametrize("method", [name for name in dir(kaldi.CompressionMethod) if name.startswith("k")])
def test_compressed_matrices_agree_with_an_independent_reader(method, rng):
    with kaldi.CompressedMatrixWriter("ark:c.ark") as writer:
        writer.write("a", rng.random((40, 5)).astype(np.float32), getattr(kaldi.CompressionMethod, method))
    with kaldi.SequentialFloatMatrixReader("ark:c.ark") as reader:
        expected = {key: value.copy() for key, value in reader}
    np.testing.assert_allclose(Archive("ark:c.ark")["a"], expected["a"], atol=1e-5)


def test_an_independent_reader_takes_our_ranges_as_we_do(rng):
    write_archive("ark:a.ark", [("a", rng.random((10, 4)).astype(np.float32))])
    write("a.scp", "rows a.ark:2[2:5]\nboth a.ark:2[0:9,1:2]\ncolumns a.ark:2[:,3:3]\nover a.ark:2[7:11]\n")
    with kaldi.SequentialFloatMatrixReader("scp:a.scp") as reader:
        expected = {key: value.copy() for key, value in reader}
    assert len(expected) == 4
    for key, matrix in read_all("scp:a.scp").items():
        np.testing.assert_array_equal(matrix, expected[key])


@needs_kaldi
@pytest.mark.parametrize(
    "kaldi_flags", [("--compress=false", "ark"), ("--compress=true", "ark"), ("--compress=false", "ark,t")]
)
def test_copy_feats_sits_in_a_pipe(kaldi_flags, spkver, rng):
    records = {"a": rng.random((30, 4)).astype(np.float32), "empty": np.zeros((0, 4), np.float32)}
    write_archive("ark,scp:a.ark,a.scp", records.items())
    spkver(
        "copy", f"ark:copy-feats {kaldi_flags[0]} scp:a.scp {kaldi_flags[1]}:- |", "ark,t:| copy-feats ark:- ark:b.ark"
    )
    np.testing.assert_allclose(read_all("ark:b.ark")["a"], records["a"], atol=0.01)
    assert read_all("ark:b.ark")["empty"].size == 0


@needs_kaldi
@pytest.mark.parametrize("flags", ["ark", "ark,t"])
def test_sparse_vectors_pass_through_copy_post(flags):
    write_archive(f"{flags}:a.ark", [("a", SparseVector(np.array([3, 7]), np.array([0.5, -2], np.float32), 90))])
    run("copy-post", "ark:a.ark", f"{flags}:b.ark")
    indices, values, dim = read_all("ark:b.ark")["a"]
    assert (indices.tolist(), values.tolist(), dim) == ([3, 7], [0.5, -2], 90)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a \0BFM " + struct.pack("<bibi", 4, 2**31 - 1, 4, 2**31 - 1), "key 'a': the header claims"),
        (b"a [ 1 2 ]\na [ 3 4 ]\n", "key 'a' is repeated"),
        (b"a [\n 1 2\n 3 ]\n", "differ in length"),
        (b"a a.ark:12\n", "is this an scp file"),
        ("a [ 1 ]".encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_archives_leave_the_old_output(data, message, spkver):
    write("bad.ark", data)
    write("out.ark", "old")
    spkver("copy", "ark:bad.ark", "ark,scp:out.ark,out.scp", fails=message)
    assert Path("out.ark").read_text() == "old"
    assert not Path("out.scp").exists()


def test_a_pipe_that_fails_after_good_output_is_an_error(spkver):
    spkver("copy", "ark:(echo 'a [ 1 ]'; echo broke >&2; exit 3) | cat |", "ark:out.ark", fails="status 3: broke")
    assert not Path("out.ark").exists()


def test_a_vector_where_frames_are_due_and_nan_are_refused(spkver):
    write("v.ark", "a [ 1 2 3 ]\n")
    spkver("train-ubm", "--components=1", "ark:v.ark", "ubm", fails="v.ark: key 'a': holds a vector where a matrix")
    write("n.ark", "a [\n 1 nan\n 3 4 ]\n")
    spkver("train-ubm", "--components=1", "ark:n.ark", "ubm", fails="n.ark: key 'a': holds NaN")


def test_an_origin_does_not_outlive_its_archive():
    write_archive("ark:a.ark", [("a", np.ones(2))], {"num_ceps": 16})
    assert Archive("ark:a.ark").origin == {"num_ceps": 16}
    write("a.ark", "b [ 1 ]\n")
    assert Archive("ark:a.ark").origin == {}
