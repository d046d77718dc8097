"""Onboard recorders."""
