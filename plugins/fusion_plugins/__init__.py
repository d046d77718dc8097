"""The built-in derivers, detectors and commands."""
