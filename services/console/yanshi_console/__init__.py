"""Console: the front door."""
