"""The judge's part of the API."""
