"""Passes API calls on to the services."""
