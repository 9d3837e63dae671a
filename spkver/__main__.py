"""The `spkver` command, also as `python -m spkver`. It imports next to nothing before it can be stopped cleanly."""

from spkver.signals import run_stoppably


def _run_command_line() -> None:
    from spkver.cli.main import main

    main()


def main() -> None:
    run_stoppably(_run_command_line)


if __name__ == "__main__":
    main()
