"""One module for each stage. Its docstring is the stage's help, and its `command` is the stage."""
