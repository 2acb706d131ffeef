"""Times everything that reads, against a large store."""
