"""Running a recipe's steps: what is up to date, and where the rest runs."""
