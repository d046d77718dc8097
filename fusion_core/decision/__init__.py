"""From detector scores to evidence, events and a verdict."""
