"""Schedules: what the twin will say or do at a set time."""
