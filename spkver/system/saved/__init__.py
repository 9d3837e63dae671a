"""A trained system in a folder of its own: packing it, and using it on new recordings."""
