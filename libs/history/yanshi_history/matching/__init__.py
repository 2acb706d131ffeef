"""Telling that two sets of lines are one talk, and what follows for its chat and people."""
