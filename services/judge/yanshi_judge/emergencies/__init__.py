"""Emergencies by their words, for the lines that no model judges."""
