"""The parts of the `winnow` command."""
