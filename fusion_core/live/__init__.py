"""Judging a flight while it happens, with the plugins and the decision layer of `run`."""
