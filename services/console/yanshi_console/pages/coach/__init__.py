"""The coach's notes: the goal, and the mood of each evening's review."""
