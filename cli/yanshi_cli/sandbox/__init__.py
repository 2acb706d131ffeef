"""Talks to the sandbox account."""
