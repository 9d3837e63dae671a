"""Everything that knows about files."""
