"""Classical speaker verification in the Kaldi style."""

__version__ = "1.0.0"
