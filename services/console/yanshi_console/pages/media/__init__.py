"""Stored media, for a browser that has a session and no token."""
