import os
import shutil
import signal
import subprocess

import pytest

from tests.jobs.plans import plan_words
from tests.jobs.test_reruns import route_audio_through, wait_for
from tests.support import ENVIRONMENT, ROOT, SMALL, assert_same_scores, run, write

pytestmark = pytest.mark.skipif(
    not shutil.which("slurmctld", path=f"{os.environ['PATH']}:/usr/sbin"),
    reason="Slurm is not installed, so it was not tested",
)


def while_extracting(commands):
    """Not in the job that only takes the audio's checksum."""
    return f"case $SLURM_JOB_NAME in *checksums) ;; *) {commands} ;; esac;"


@pytest.fixture(scope="module")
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
    route_audio_through(task, while_extracting("echo >>tries; scancel $SLURM_JOB_ID; sleep 100"))
    options = ["--cmd=slurm", "--nj=1", "--slurm.retries=1", "--systems=gmm"]
    result = run(
        "spkver", "recipe", "one_conversation", *options, task, "exp", cwd=tmp_path, env=slurm, fails="To run it alone"
    )
    assert "retry 1 of 1" in result.stderr
    assert (tmp_path / "tries").read_text() == "\n\n"
    assert "CANCELLED" in result.stderr


def test_an_interrupt_cancels_the_jobs(slurm, task, tmp_path):
    """The partition is hidden, and the user's own settings would keep squeue and scancel from seeing the jobs."""
    route_audio_through(task, while_extracting("mkdir started; sleep 100"))
    options = ["--cmd=slurm", "--nj=2", "--slurm.partition=hidden"]
    words = ["spkver", "recipe", "one_conversation", *SMALL, *options, task, "exp"]
    own = {"SQUEUE_PARTITION": "main", "SQUEUE_NAMES": "other", "SCANCEL_PARTITION": "main"}
    with subprocess.Popen(words, cwd=tmp_path, env=slurm | own) as recipe:
        wait_for((tmp_path / "started").exists)
        recipe.send_signal(signal.SIGINT)
    assert recipe.returncode != 0
    assert run("squeue", "--all", "--noheader", "--states=PENDING,RUNNING", env=slurm).stdout == ""


def test_more_jobs_than_an_array_holds_and_memory_for_each_cpu(slurm, tmp_path):
    """The cluster's MaxArraySize is 3."""
    write(tmp_path / "script", "".join(f"key{n} echo [ $(cat {n}) ] |\n" for n in range(5)))
    for number in range(5):
        write(tmp_path / str(number), str(number))
    settings = ["--cmd=slurm", "--nj=5", "--slurm.options=--mem-per-cpu=1G"]
    words = plan_words(tmp_path, [["copy", "scp:script", "ark,t:exp/copied"]], *settings)
    assert "checksum-commands: 5 jobs" in run(*words, cwd=tmp_path, env=slurm).stderr
    assert run(*words, "--dry-run=true", cwd=tmp_path).stdout == ""
    write(tmp_path / "4", "7")
    run(*words, cwd=tmp_path, env=slurm)
    assert (tmp_path / "exp/copied").read_text().split()[-2] == "7"
