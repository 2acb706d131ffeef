"""Finds a bot's owner, by a code that they send it."""
