"""The record of each window or queued turn, and what came of it."""
