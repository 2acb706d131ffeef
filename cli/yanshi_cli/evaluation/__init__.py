"""Scores models and personas on made-up scenes, and on stored runs."""
