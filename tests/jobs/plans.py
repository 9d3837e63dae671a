"""Small plans, run without a recipe."""

from tests.support import ROOT, write


def plan_words(folder, steps, *settings, exp="exp"):
    """The command that runs `steps`, each the words after `spkver`, in the experiment folder/exp."""
    words = [word for step in steps for word in [len(step) + 3, 1, "label", "spkver", *step]]
    plan = write(folder / "plan", "".join(f"{word}\0" for word in words))
    defaults = [f"--defaults={ROOT}/conf/{name}.conf" for name in ("run", "slurm")]
    return ["spkver", "run-steps", *defaults, f"--plan={plan}", "--", str(folder / exp), *settings]


def program(path, script):
    write(path, f"#!/bin/bash\n{script}\n").chmod(0o755)
    return path
