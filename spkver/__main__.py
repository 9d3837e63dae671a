"""`python -m spkver` is the `spkver` command."""

from spkver.cli.main import main

main()
