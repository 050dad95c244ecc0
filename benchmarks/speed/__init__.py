"""Convline and its peers, timed in turn on the same conversations. `make benchmark` runs it."""
