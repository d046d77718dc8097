"""PX4's ULog, as its "ULog File Format" lays it out."""
