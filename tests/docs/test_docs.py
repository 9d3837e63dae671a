"""The docs' ```sh and ```python blocks are run. Those marked ```bash need a network, a cluster or a real corpus."""

import re
import shutil
import sys

import click
import numpy as np
import pytest

from spkver.cli.main import spkver
from spkver.io.archives import write_archive
from spkver.io.lists import read_utt2spk
from tests.corpora import trees
from tests.docs.stage_reference import reference
from tests.features.tiny_network import write_tiny_network
from tests.support import ROOT, run, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# An example may read what those before it wrote.
EXAMPLE_ORDER = """prepare validate make-lists checksum-commands detect-speech plot-item extract-mfcc
extract-embedding copy show train-ubm acc-ubm update-ubm convert-ubm select-components adapt-gmm score-gmm
map-anchor map-gsv train-psk map-psk score-umpsk train-svm score train-ivector map-ivector train-projection project
train-plda score-pairs normalize-scores eer extract-prosody quantize-prosody count-ngrams align-kernel extract-artic
train-artic check-artic lexical-ngrams import-kernel recipe run-steps join-scores fuse compare report report-sweep
pack-system apply-system enroll verify identify"""


def commands_of(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))


def lay_out_corpora(talks, folder):
    trees.librispeech(talks, folder / "LibriSpeech")
    trees.folders(talks, folder / "recordings")
    trees.switchboard(talks * 2, folder / "LDC97S62", folder / "swb_ms98_transcriptions")
    trees.nist2001(talks, folder / "LDC2002S34", folder / "key.txt")
    for name, own in (("train", talks[8:]), ("test", talks[:8])):
        write(folder / "data" / name / "wav.scp", "".join(f"{t.speaker}-{t.session} {t.audio}\n" for t in own))
        write(folder / "data" / name / "utt2spk", "".join(f"{t.speaker}-{t.session} {t.speaker}\n" for t in own))
    write(folder / "veri_test.txt", "1 1000/0.wav 1000/1.wav\n0 1000/0.wav 1001/0.wav\n")


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)], ids=lambda page: page.name)
def test_the_commands_run(page, corpus, task, tmp_path, rng):
    if "LibriSpeech" in commands_of(page):
        lay_out_corpora(trees.talks_of(corpus / "extended_data"), tmp_path)
    write_tiny_network(tmp_path / "network.onnx")
    embeddings = ((item, rng.normal(size=12).astype(np.float32)) for item in read_utt2spk(task / "data/utt2spk"))
    write_archive(f"ark,scp:{tmp_path}/xvector.ark,{tmp_path}/xvector.scp", embeddings)
    assert "EER" in run("bash", "-ec", commands_of(page), cwd=tmp_path).stdout
    for script in re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        assert run(sys.executable, "-c", script, cwd=tmp_path).stdout


def test_every_stages_example_runs(task, tmp_path):
    context = click.Context(spkver)
    assert sorted(EXAMPLE_ORDER.split()) == spkver.list_commands(context)
    shutil.copytree(ROOT / "conf", tmp_path / "conf")
    write_tiny_network(tmp_path / "network.onnx")
    write(tmp_path / "phones.ctm", "voice00-1 1 0 1 AA\nvoice00-1 1 1 1 S\n")
    for name in EXAMPLE_ORDER.split():
        run("bash", "-ec", re.split(r"Examples?:\n", spkver.get_command(context, name).help)[1], cwd=tmp_path)


def test_the_stage_reference_is_the_help():
    assert (ROOT / "docs/stages.md").read_text() == reference(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
