"""A decoder for each endpoint: pure functions from a payload to what it says."""
