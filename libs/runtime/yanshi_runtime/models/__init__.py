"""Calls to models: one client, its meter, and the reading of answers."""
