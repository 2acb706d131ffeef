"""Audit: whether the rules hold now, and what the owner has changed."""
