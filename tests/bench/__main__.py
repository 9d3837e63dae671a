"""Our stages beside their peers: python -m tests.bench [--only a,b] TASK_DIR WORK_DIR.

Both sides are whole processes, on the same input, cores and BLAS kernels. Kaldi's programs have one thread, so they
run as one job for each core, on input that was split beforehand. TASK_DIR is a one-conversation task with segments.
"""

import os
import shutil
from pathlib import Path

import click

from spkver.threads import thread_count
from tests.bench.cases import CASES, Bench


@click.command()
@click.option("--only", help="Names of cases, between commas.")
@click.option("--repeats", default=3, help="Runs of each side that takes under 20 s. The fastest counts.")
@click.argument("task", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(resolve_path=True, path_type=Path))
def main(only, repeats, task, work):
    if not shutil.which("gmm-gselect"):
        raise click.ClickException("put Kaldi's programs on the PATH; conda-forge's package is kaldi=*=cpu*")
    work.mkdir(parents=True, exist_ok=True)
    os.chdir(work)
    bench = Bench(task, thread_count(), repeats)
    print(f"{bench.cores} cores\n\n| work | peer s | ours s | ratio | peer MB | ours MB | agreement |\n|{' --- |' * 7}")
    for name in only.split(",") if only else CASES:
        for work_done, peer, ours, agreement in CASES[name](bench):
            times = f"{peer.seconds:.3g} | {ours.seconds:.3g} | {peer.seconds / ours.seconds:.2f}"
            print(f"| {work_done} | {times} | {peer.megabytes:.0f} | {ours.megabytes:.0f} | {agreement} |", flush=True)


main()
