"""From a recipe's lines and the names of systems to the steps that must run."""
