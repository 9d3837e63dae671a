"""A task many times as large, for checking time and memory: python -m tests.bench.scale TASK_DIR COPIES OUT_DIR.

Each copy has its own speakers, models and trials. It shares the audio, with segments that start a little later.
"""

import sys
from pathlib import Path

from spkver.io.lists import read_lines
from spkver.io.outputs import write_lines

task, copies, out = Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
ID_COLUMNS = {"utt2spk": 2, "trials": 2, "enroll": None}

for path in (path for path in task.rglob("*") if path.is_file()):
    lines = []
    for copy in range(1 if path.name == "wav.scp" else copies):
        for fields in (line.split() for _, line in read_lines(path)):
            ids = fields[: 0 if path.name == "wav.scp" else ID_COLUMNS.get(path.name, 1)]
            if path.name == "segments":
                fields[2] = f"{float(fields[2]) + 0.0037 * copy:.4f}"
            lines.append(" ".join([f"c{copy}-{name}" for name in ids] + fields[len(ids) :]))
    write_lines(out / path.relative_to(task), lines)
