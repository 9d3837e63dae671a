"""What a one-node Slurm cannot show, on stand-ins for the cluster's programs."""

import os
import threading

import pytest

from spkver.jobs import shared_files
from spkver.jobs.slurm import SlurmLauncher
from spkver.jobs.step import Batch, Output, Step
from tests.jobs.plans import plan_words, program
from tests.support import run, write


@pytest.fixture
def batch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    program(tmp_path / "bin/scontrol", "exit 1")
    step = Step(1, "", ["copy", "out"], {}, {}, [], [Output([tmp_path / "out"], "out", "", None)], False, True)
    return Batch(step, "out", tmp_path, tmp_path, 1, in_place=False)


def launcher(folder, *options):
    return SlurmLauncher(folder, mem="2G", time="", partition="", threads=1, retries=2, options=list(options))


def test_a_finished_jobs_late_files_are_waited_for(batch, tmp_path):
    program(tmp_path / "bin/sbatch", "echo >>submitted; echo 7")
    program(tmp_path / "bin/squeue", "(sleep 0.3; echo 0 >1.status; sleep 0.3; echo >1.0.out) >/dev/null 2>&1 &")
    launcher(tmp_path).run(batch)
    assert (tmp_path / "submitted").read_text() == "\n"
    assert batch.part_file(1, 0).exists()


def test_a_job_whose_output_never_comes_is_unfinished(batch, monkeypatch):
    monkeypatch.setattr(shared_files, "PATIENCE_SECONDS", 0)
    write(batch.jobs[0].status, "0\n")
    shared_files.await_results(batch, batch.jobs)
    assert batch.unfinished == batch.jobs


def test_a_node_waits_for_a_whole_input(tmp_path):
    path = write(tmp_path / "a b", "whole")
    script = "\n".join([*shared_files.shell_wait([path]), "cat 'a b'"])
    write(path, "old")
    threading.Timer(0.3, write, (path, "whole")).start()
    assert run("sh", "-c", script, cwd=tmp_path).stdout == "whole"


@pytest.mark.parametrize("options", [["--clusters=east,west"], ["-M", "east,west"], ["--account=a", "-Meast,west"]])
def test_jobs_are_cancelled_on_the_cluster_that_has_them(options, batch, tmp_path):
    slurm = launcher(tmp_path, *options)
    ours = f"{slurm._prefix}step"
    listing = (
        f"CLUSTER: east\nARRAY_JOB_ID ARRAY_TASK_ID STATE NAME\n5 1 RUNNING other\n6 1 COMPLETED {ours}\n\n"
        f"CLUSTER: west\nARRAY_JOB_ID ARRAY_TASK_ID STATE NAME\n5 1 RUNNING {ours}\n5 2 PENDING {ours}"
    )
    program(tmp_path / "bin/squeue", f'[[ $* == *--clusters=east,west* && $* == *"--all "* ]] && echo "{listing}"')
    program(tmp_path / "bin/scancel", 'echo "$*" >>cancelled')
    slurm.cancel_all()
    assert (tmp_path / "cancelled").read_text() == "--quiet --clusters=west 5\n"


def copies(tmp_path, count, exp="exp"):
    vectors = write(tmp_path / "vectors", "key [ 1 ]\n")
    return [["copy", f"ark:{vectors}", f"ark:{tmp_path / exp}/{number}"] for number in range(count)]


def test_max_jobs_run_holds_for_all_steps_together(tmp_path):
    site = program(tmp_path / "site", 'mkdir running || exit; "$5" "${6/JOB/1}" 2>"${4/JOB/1}"; rmdir running')
    words = plan_words(tmp_path, copies(tmp_path, 3), f"--cmd={site} --max-jobs-run 1")
    assert "3 steps ran" in run(*words, cwd=tmp_path).stderr


def test_a_launcher_that_does_not_quote_the_current_folder(tmp_path):
    """As slurm.pl, which puts that folder before a relative path."""
    site = program(tmp_path / "site", "script=${4/JOB/1}; [[ $script == /* ]] || script=$PWD/$script; bash $script")
    (here := tmp_path / "my work").mkdir()
    run(*plan_words(tmp_path, copies(tmp_path, 1, "my work/exp"), f"--cmd={site}", exp="my work/exp"), cwd=here)
    assert (here / "exp/0").exists()
    assert not list(tmp_path.rglob(".spkver-*"))
