"""Tools: what the twin can use, what it has done with them, and what waits for a yes."""
