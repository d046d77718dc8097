"""A simulated flight-test campaign, and the command that judges it."""
