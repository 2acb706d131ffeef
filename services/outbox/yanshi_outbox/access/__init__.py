"""Remembers which of the console's links and sessions have ended, since it holds no state."""
