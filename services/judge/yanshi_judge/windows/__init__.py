"""Gathers a chat's messages into windows, and opens one turn at a time."""
