"""Answers a recall: who may see what, the search, and the ranking."""
