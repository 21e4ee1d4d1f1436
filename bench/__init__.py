"""The benchmark: `make bench`, or `make bench ARGS=--help`."""
