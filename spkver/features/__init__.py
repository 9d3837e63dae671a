"""From audio or text to frames, symbols and n-gram counts."""
