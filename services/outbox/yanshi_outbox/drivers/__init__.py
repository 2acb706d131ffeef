"""A driver for each endpoint: the only code that calls one, or holds its credentials."""
