"""One module for each corpus, each writing a task folder."""
