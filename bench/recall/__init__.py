"""Recall, measured through the public API."""
