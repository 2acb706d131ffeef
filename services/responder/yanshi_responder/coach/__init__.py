"""The coach: a persona with a goal to keep and a daily routine."""
