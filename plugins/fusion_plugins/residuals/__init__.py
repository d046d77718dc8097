"""Each channel against what the other channels predict."""
