"""The command line: parse, read, call the library, write."""
