"""Fitting and running the chain of plugins, one block of time at a time."""
