import struct
from pathlib import Path

import kaldi_native_io as kaldi
import numpy as np
import pytest

from spkver.errors import InputError
from spkver.io import kaldi_files
from spkver.io.archives import Archive, join_archives, write_archive
from spkver.io.records import SparseVector
from spkver.io.specifiers import ReadSpec, WriteSpec
from spkver.io.vectors import VectorArchive
from tests.support import damaged, needs_kaldi, read_all, run, write

pytestmark = pytest.mark.usefixtures("spkver")

KEYS = ["b", "id1/é.wav", "a"]
MATRIX = np.arange(12, dtype=np.float32).reshape(3, 4)


def test_bulk_reading_agrees_with_an_independent_writer(rng, monkeypatch):
    monkeypatch.setattr(kaldi_files, "CHUNK_BYTES", 1000)
    monkeypatch.setattr(kaldi_files, "GAP_BYTES", 100)
    vectors = {f"{'é' * (n % 5)}k{n}": rng.normal(size=6).astype(np.float32) for n in range(900)}
    vectors["k100"] = np.frombuffer(b"x \0BFV \4\6\0\0\0".ljust(24, b"1"), np.float32)  # values that look like a record
    keys = [*vectors]
    for name, writer, own, dtype in (
        ("a", kaldi.FloatVectorWriter, keys[:400], np.float32),
        ("b", kaldi.DoubleVectorWriter, keys[400:850], np.float64),
        ("c", kaldi.FloatMatrixWriter, keys[850:], np.float32),
    ):
        with writer(f"ark,scp:{name}.ark,{name}.scp") as archive:
            for key in own:
                archive.write(key, vectors[key].astype(dtype).reshape((1, 6) if name == "c" else 6))
    for spec in ("ark:cat a.ark b.ark c.ark |", "scp:cat c.scp a.scp b.scp |"):
        archive = VectorArchive(spec)
        assert sorted(archive.keys) == sorted(keys)
        for wanted in (keys, rng.choice(keys, 200).tolist(), []):
            np.testing.assert_array_equal(archive.rows(wanted), np.reshape([vectors[key] for key in wanted], (-1, 6)))


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (np.array([1, np.nan], np.float32), "key 'odd': holds NaN"),
        (np.array([1, 1e300]), "key 'odd': holds NaN or infinity"),
        (np.ones(3, np.float32), "key 'odd': has dimension 3"),
        (np.ones((2, 2), np.float32), "key 'odd': holds a matrix of 2 rows"),
        (SparseVector(np.array([0]), np.ones(1), 2), "key 'odd': is sparse"),
    ],
)
def test_one_odd_record_among_many_is_named(odd, message):
    records = [(f"k{n}", np.ones(2, np.float32)) for n in range(40)]
    write_archive("ark,scp:a.ark,a.scp", [*records[:20], ("odd", odd), *records[20:]])
    for archive in (VectorArchive("ark:a.ark"), VectorArchive("scp:a.scp")):
        with pytest.raises(InputError, match=message):
            archive.rows(archive.keys)


def test_many_vectors_cut_short_or_repeated_are_refused():
    write_archive("ark,scp:a.ark,a.scp", [(f"k{n}", np.ones(2, np.float32)) for n in range(40)])
    data = Path("a.ark").read_bytes()
    with pytest.raises(InputError, match="key 'k0' is repeated"):
        Archive("ark:cat a.ark a.ark |")
    write("a.ark", data[:-1])
    for spec in ("ark:a.ark", "scp:a.scp"):
        with pytest.raises(InputError, match="key 'k39': cut short"):
            VectorArchive(spec).rows(["k38", "k39"])


def test_training_takes_pieces_for_their_item():
    keys = ["a", "a#piece1", "a#piece2", "a#speed0.9", "b", "b#copy1", "b#copy1#piece1", "c#d", "empty"]
    write_archive("ark:a.ark", [(key, np.ones(0 if key == "empty" else 2)) for key in keys])
    archive = VectorArchive("ark:a.ark")
    assert archive.examples(["b", "a", "c#d"], "list") == ["b", "a#piece1", "a#piece2", "c#d"]
    rows, voices = archive.training_set(write("items", "a\nb\nempty\n"), write("utt2spk", "a s\nb t\nempty u\n"))
    assert (len(rows), voices) == (5, ["s", "s", "s#speed0.9", "t", "t"])


def saved_as(form):
    by_key = dict(zip(KEYS, MATRIX, strict=True))
    if form == "folder":
        for key, row in by_key.items():
            np.save(write(f"folder/{key}.npy", ""), row[None, None].astype(np.float16))
    elif form == "x.npy,keys":
        np.save("x.npy", np.asfortranarray(MATRIX, ">f8"))
        write("keys", "\r\n".join(KEYS))
    elif form == "keyed.npz":
        np.savez_compressed(form, **by_key)
    else:
        np.savez(form, embeddings=MATRIX, ids=KEYS, speakers=["s", "t", "u"])
    return form


@pytest.mark.parametrize("form", ["folder", "x.npy,keys", "keyed.npz", "matrix.npz"])
def test_numpy_files_are_archives(form, spkver):
    archive = VectorArchive(saved_as(form))
    np.testing.assert_array_equal(archive.rows(KEYS[::-1]), MATRIX[::-1])
    assert archive.keys_for(["test/a.wav", "id1-é"], "trials") == ["a", "id1/é.wav"]
    assert sorted(ReadSpec.parse(form).files) == sorted(path for path in Path().rglob("*") if path.is_file())
    assert "3 " in spkver("show", form).stdout
    spkver("copy", form, "ark:a.ark")
    np.testing.assert_array_equal(VectorArchive("ark:a.ark").rows(KEYS), MATRIX)


def test_numpy_files_that_cannot_be_read_as_meant_are_refused(spkver):
    np.savez("objects.npz", keys=np.array(KEYS, object), vectors=MATRIX)
    np.savez("two.npz", keys=KEYS, first=MATRIX, second=MATRIX)
    np.savez("repeated.npz", keys=["a", "b", "a"], vectors=MATRIX)
    np.savez("spaced.npz", **{"a b": MATRIX[0]})
    Path("empty").mkdir()
    np.save("x.npy", MATRIX)
    write("keys", "a\nb\n")
    write("cut.npy", Path("x.npy").read_bytes()[:-1])
    for spec, message in {
        "objects.npz": "array 'keys': holds Python objects",
        "two.npz": "save one matrix",
        "repeated.npz": "key 'a' is repeated",
        "spaced.npz": "the key 'a b' is empty or holds white space",
        "x.npy": "MATRIX.npy,KEYS",
        "x.npy,keys": "x.npy: has the size 3 x 4, where a row is due for each of the 2 keys in keys",
        "cut.npy,keys": "cut.npy: cut short",
        "nowhere/": "nowhere: is not a folder",
        "empty": "holds no .npy array",
    }.items():
        spkver("copy", spec, "ark:a.ark", fails=message)


@pytest.mark.parametrize(("form", "name"), [("x.npy,keys", "x.npy"), ("keyed.npz", "keyed.npz")])
def test_damaged_numpy_files_are_read_or_named(form, name, rng):
    data, refused = Path(saved_as(form).partition(",")[0]).read_bytes(), 0
    for _ in range(200):
        write(name, damaged(data, rng))
        try:
            read_all(form)
        except InputError as error:
            assert name in str(error)
            refused += 1
    assert refused > 100


@pytest.mark.parametrize("flags", ["ark,scp", "ark,t,scp"])
def test_integer_vectors_are_symbols(flags, spkver):
    phones = {"two": [4, 1], "none": [], "one": [2], "many": [3, 3, -1, 2**31 - 1], "last": [0, 1]}
    with kaldi.Int32VectorWriter(f"{flags}:a.ark,a.scp") as writer:
        for key, values in phones.items():
            writer.write(key, values)
    for spec in ("ark:a.ark", "scp:a.scp"):
        assert {key: record.tolist() for key, record in read_all(spec).items()} == phones


def test_posteriors_are_not_taken_for_integers():
    with kaldi.PosteriorWriter("ark:a.ark") as writer:
        writer.write("a", [[(1, 0.5)], [(2, 1.0)], [(3, 1.0)]])
    with pytest.raises(InputError, match="holds posteriors"):
        Archive("ark:a.ark")


def matrices(rng):
    found = {f"rows{rows}": rng.normal(5, [1, 30, 0.01, 0], (rows, 4)) for rows in (1, 8, 9, 5000)}
    found |= {"constant": np.full((20, 3), -2), "empty": np.zeros((0, 0)), "outlier": np.eye(40, 2) * 1e4}
    return {key: matrix.astype(np.float32) for key, matrix in found.items()}


def test_compression_loses_what_kaldis_does(rng):
    records = matrices(rng)
    write_archive("ark:ours.ark", records.items(), compress=True)
    with kaldi.CompressedMatrixWriter("ark:theirs.ark") as writer:
        for key, matrix in records.items():
            if matrix.size:
                writer.write(key, matrix, kaldi.CompressionMethod.kAutomaticMethod)
    ours, theirs = Archive("ark:ours.ark"), Archive("ark:theirs.ark")
    with kaldi.SequentialFloatMatrixReader("ark:ours.ark") as reader:
        for key, matrix in reader:
            np.testing.assert_allclose(ours[key], matrix, atol=1e-4, rtol=1e-5)
    for key in theirs.keys:
        own, other = (np.frombuffer(one.compressed_bytes(key), np.uint8) for one in (ours, theirs))
        assert (own != other).mean() < 0.001
        assert ours.shape(key) == records[key].shape


@needs_kaldi
def test_copy_feats_compresses_to_the_same_values(spkver, rng):
    write_archive("ark:a.ark", matrices(rng).items())
    spkver("copy", "--compress", "ark:a.ark", "ark:ours.ark")
    run("copy-feats", "--compress=true", "ark:a.ark", "ark:theirs.ark")
    theirs = read_all("ark:theirs.ark")
    for key, matrix in read_all("ark:copy-feats ark:ours.ark ark:- |").items():
        assert np.isclose(matrix, theirs[key], atol=1e-4).sum() >= 0.999 * matrix.size


def test_joining_keeps_compressed_matrices_as_they_are(spkver, rng):
    write_archive("ark:a.ark", [*matrices(rng).items(), ("vector", MATRIX[0])], compress=True)
    join_archives([Archive("ark:a.ark")], WriteSpec.parse("ark:b.ark"))
    assert Path("b.ark").read_bytes() == Path("a.ark").read_bytes()
    spkver("copy", "ark:a.ark", "ark:plain.ark")
    assert 3.8 < Path("plain.ark").stat().st_size / Path("a.ark").stat().st_size < 4
    write("nan.ark", b"a \0BFM " + struct.pack("<bibif", 4, 1, 4, 1, np.nan))
    spkver("copy", "--compress", "ark:nan.ark", "ark:c.ark", fails="key 'a': a matrix with NaN")


def test_an_scp_goes_through_its_pipe(spkver):
    write("in.ark", "b [ 1 ]\na [ 2 ]\n")
    spkver("copy", "ark:in.ark", "ark,scp:a.ark,| sort >a.scp")
    assert [(key, record.tolist()) for key, record in read_all("scp:a.scp").items()] == [("a", [2]), ("b", [1])]
    spkver("copy", "ark:in.ark", "ark,scp:b.ark,| exit 3", fails="status 3")
    spkver("copy", "ark:in.ark", "ark:cat |", fails="reads from a command")
    assert sorted(path.name for path in Path().iterdir()) == ["a.ark", "a.scp", "in.ark"]
