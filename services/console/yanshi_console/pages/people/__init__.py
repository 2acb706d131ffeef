"""People and memory: whom the twin knows, what it believes and why, and the owner's say in both."""
