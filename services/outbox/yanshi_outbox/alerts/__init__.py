"""Reaches the owner outside the chat app."""
