"""Writes the settings, and logs an account in."""
