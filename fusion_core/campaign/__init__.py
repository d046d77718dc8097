"""Judging many flights into a folder of results, and picking up where a run left off."""
