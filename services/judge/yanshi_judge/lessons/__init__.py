"""Lessons: what the owner did in place of the twin, kept for the next like moment."""
