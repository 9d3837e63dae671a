import os
import re
import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from tests.support import ENVIRONMENT, SMALL, assert_same_scores, run, write

SYSTEMS = ["gmm", "upsk", "gmm+upsk"]


@pytest.fixture
def words(task, tmp_path):
    def command(*options, exp="exp", systems=SYSTEMS):
        return [
            "spkver",
            "recipe",
            "one_conversation",
            *SMALL,
            "--systems",
            ",".join(systems),
            *options,
            task,
            tmp_path / exp,
        ]

    return command


def stages_run(result):
    return set(re.findall(r"^recipe: \S+ \([\d.]+ s\) ([\w-]+):", result.stderr, re.MULTILINE))


def score_bytes(folder):
    return {name: (folder / "scores" / f"{name}.txt").read_bytes() for name in SYSTEMS}


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("waited a minute in vain")


def route_audio_through(task, prefix):
    """The last recording is then read by a command that starts with `prefix`."""
    *lines, last = (task / "data/wav.scp").read_text().splitlines()
    key, path = last.split(maxsplit=1)
    write(task / "data/wav.scp", "\n".join([*lines, f"{key} {prefix} cat {path} |"]))


def test_a_rerun_does_just_what_is_needed(words, task, tmp_path):
    first = run(*words())
    again = run(*words())
    assert (stages_run(again), again.stdout) == (set(), first.stdout)
    assert stages_run(run(*words("--svm-c=0.01"))) == {"train-svm", "score", "join-scores", "fuse", "report"}
    write(task / "data/text", "changed words\n")
    os.utime(task / "background")
    assert stages_run(run(*words("--svm-c=0.01"))) == set()
    write(task / "split2/trials", "".join((task / "split2/trials").read_text().splitlines(True)[1:]))
    assert stages_run(run(*words("--svm-c=0.01"))).isdisjoint(
        {"extract-mfcc", "train-ubm", "map-psk", "adapt-gmm", "train-svm"}
    )
    write(tmp_path / "exp/work/shared/upsk/enroll.mdl", "damaged")
    assert "train-svm" in stages_run(run(*words("--svm-c=0.01")))


def test_changed_audio_is_noticed_and_no_stale_result_stays(words, task, tmp_path):
    key, path = (task / "data/wav.scp").read_text().split()[:2]
    own = shutil.copy(path, tmp_path / "own.wav")
    write(task / "data/wav.scp", (task / "data/wav.scp").read_text().replace(path, str(own)))
    run(*words())
    write(own, own.read_bytes()[:44] + bytes(own.stat().st_size - 44))
    run(*words("--stage=3"), fails="stale result of stage")
    assert f"'{key}-" in run(*words("--stop-stage=1", systems=["gmm"])).stderr
    assert not [*(tmp_path / "exp").glob("re*"), *(tmp_path / "exp/scores").iterdir()]
    run(*words())
    assert stages_run(run(*words("--stage=6"))) == {"join-scores", "fuse", "report"}


def test_the_dry_run_can_be_pasted(words, tmp_path):
    folder = "a b'$(x);JOB"
    commands = run(*words("--dry-run", exp=folder)).stdout
    assert not (tmp_path / folder).exists()
    run("bash", "-ec", commands)
    run(*words())
    assert score_bytes(tmp_path / folder) == score_bytes(tmp_path / "exp")
    assert run(*words("--dry-run")).stdout == ""


def test_jobs_change_scores_only_by_rounding(words, tmp_path):
    systems = ["gmm", "umpsk", "tupsk100", "gsv-nap"]
    for jobs in (1, 7):
        run(*words(f"--nj={jobs}", exp=str(jobs), systems=systems))
    for name in systems:
        assert_same_scores(*(tmp_path / jobs / "scores" / f"{name}.txt" for jobs in "17"), 5e-3)


def test_a_failed_job_is_shown_and_finished_jobs_are_kept(words, task, tmp_path):
    route_audio_through(task, f"sleep 2; test -d {tmp_path}/ready || {{ echo no tape >&2; exit 1; }};")
    errors = run(*words("--nj=3"), fails="failed with status 1").stderr
    name = re.search(r"job 3 of (\S+) failed", errors)[1]
    assert "no tape" in errors
    run("bash", "-c", errors.splitlines()[-1], fails="no tape")
    first_log = tmp_path / f"exp/log/{name}.1.log"
    written = first_log.stat().st_mtime_ns
    (tmp_path / "ready").mkdir()
    run(*words("--nj=3"))
    assert first_log.stat().st_mtime_ns == written


def test_a_second_run_is_refused_and_an_interrupt_ends_the_first(words, task, tmp_path):
    route_audio_through(task, f"mkdir {tmp_path}/started; sleep 100;")
    with subprocess.Popen(words(), env=ENVIRONMENT, start_new_session=True, stderr=subprocess.PIPE, text=True) as first:
        wait_for((tmp_path / "started").exists)
        run(*words(), fails="another run is still working here")
        os.killpg(first.pid, signal.SIGINT)
        assert "Traceback" not in first.communicate(timeout=30)[1]
    assert first.returncode != 0
    assert not list((tmp_path / "exp").rglob("*.partial"))


def test_kills_and_a_full_disk_leave_the_same_scores(words, tmp_path, rng):
    run(*words("--nj=2", exp="calm"))
    for limit in (3000, 2_000_000):
        run(
            *words("--nj=2"),
            fails="File too large",
            preexec_fn=lambda size=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        )
    for _ in range(5):
        with subprocess.Popen(
            words("--nj=2"), env=ENVIRONMENT, start_new_session=True, stderr=subprocess.PIPE, text=True
        ) as victim:
            next((line for line in victim.stderr if line.startswith("recipe:")), None)
            time.sleep(rng.uniform(0, 0.6))
            with suppress(ProcessLookupError):
                os.killpg(victim.pid, signal.SIGKILL)
    run(*words("--nj=2"))
    assert score_bytes(tmp_path / "exp") == score_bytes(tmp_path / "calm")


def test_a_launcher_with_kaldis_convention(words, tmp_path):
    """Like run.pl, it replaces JOB everywhere and hands the words to a shell."""
    launcher = write(
        tmp_path / "site.sh",
        '#!/bin/bash\n[ "$1 $2" = "--mem 2G" ] || exit 9\nlast=${3#JOB=1:} log=$4; shift 4; line="$* >$log 2>&1"\n'
        'for job in $(seq "$last"); do bash -c "${line//JOB/$job}" || exit; done\n',
    )
    launcher.chmod(0o755)
    folder = "a JOB $(x)"
    run(*words("--nj=2", f"--cmd={launcher} --mem 2G", exp=folder, systems=["gmm"]), cwd=tmp_path)
    run(*words(systems=["gmm"]))
    assert_same_scores(tmp_path / folder / "scores/gmm.txt", tmp_path / "exp/scores/gmm.txt", 1e-4)
    run(*words(f"--cmd={launcher}", exp="other"), fails="the launcher ended with status 9")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--svm=1", "no setting --svm"),
        ("--train-ubm.size=3", "has no option --size"),
        ("--systems=gmn", "no system 'gmn'"),
        ("--nj=0", "--nj"),
    ],
)
def test_mistakes_are_refused_before_any_work(option, message, words, tmp_path):
    run(*words(option), fails=message)
    assert not (tmp_path / "exp").exists()
