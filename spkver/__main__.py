"""The `spkver` command, also as `python -m spkver`. It imports nothing before Ctrl-C can end it quietly."""

import sys


def _run_command_line() -> None:
    from spkver.cli.main import main

    main()


def main() -> None:
    sys.excepthook = lambda kind, *details: None if kind is KeyboardInterrupt else sys.__excepthook__(kind, *details)
    from spkver.signals import run_stoppably

    run_stoppably(_run_command_line)


if __name__ == "__main__":
    main()
