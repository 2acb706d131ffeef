"""Tools: the model proposes, and code decides what runs."""
