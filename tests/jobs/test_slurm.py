import os
import shutil
import signal
import subprocess

import pytest

from tests.jobs.test_reruns import route_audio_through, wait_for
from tests.support import ENVIRONMENT, ROOT, SMALL, assert_same_scores, run

pytestmark = pytest.mark.skipif(
    not shutil.which("slurmctld", path=f"{os.environ['PATH']}:/usr/sbin"),
    reason="Slurm is not installed, so it was not tested",
)


@pytest.fixture
def slurm(tmp_path_factory):
    """The environment in which Slurm's commands reach a private cluster."""
    folder, script = tmp_path_factory.mktemp("slurm"), ROOT / "tests/jobs/slurm.sh"
    subprocess.run([script, "start", folder], check=True)
    yield {**ENVIRONMENT, "SLURM_CONF": str(folder / "slurm.conf")}
    subprocess.run([script, "stop", folder], check=True)


def test_the_demo_through_slurm_agrees_with_a_local_run(slurm, tmp_path):
    systems = ["gmm", "umpsk", "prosody-align0.3", "word1"]
    for name, options in (("local", []), ("a %j b", ["--cmd=slurm", "--nj=2"])):
        run(
            "spkver",
            "recipe",
            "demo",
            "--systems",
            ",".join(systems),
            *options,
            tmp_path / "corpus",
            tmp_path / name,
            env=slurm,
        )
    for recipe in ("one_conversation", "extended_data"):
        for system in systems:
            assert_same_scores(
                *(tmp_path / name / recipe / "scores" / f"{system}.txt" for name in ("local", "a %j b")), 5e-3
            )


def test_killed_jobs_are_retried_a_bounded_number_of_times(slurm, task, tmp_path):
    route_audio_through(task, "echo >>tries; scancel $SLURM_JOB_ID; sleep 100;")
    options = ["--cmd=slurm", "--nj=1", "--slurm.retries=1", "--systems=gmm"]
    result = run(
        "spkver", "recipe", "one_conversation", *options, task, "exp", cwd=tmp_path, env=slurm, fails="To run it alone"
    )
    assert "retry 1 of 1" in result.stderr
    assert (tmp_path / "tries").read_text() == "\n\n"


def test_an_interrupt_cancels_the_jobs(slurm, task, tmp_path):
    route_audio_through(task, "mkdir started; sleep 100;")
    words = ["spkver", "recipe", "one_conversation", *SMALL, "--cmd=slurm", "--nj=2", task, "exp"]
    with subprocess.Popen(words, cwd=tmp_path, env=slurm) as recipe:
        wait_for((tmp_path / "started").exists)
        recipe.send_signal(signal.SIGINT)
    assert recipe.returncode != 0
    assert run("squeue", "--noheader", "--states=PENDING,RUNNING", env=slurm).stdout == ""
