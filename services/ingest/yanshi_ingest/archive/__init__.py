"""Writes to the archive."""
