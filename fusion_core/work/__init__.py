"""Spreading work over processes and machines, and the scratch space that they share."""
