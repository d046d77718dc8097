"""Placing each source's own time on the flight's clock."""
