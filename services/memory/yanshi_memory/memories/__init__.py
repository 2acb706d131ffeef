"""Memories, notes and relationships, and the commands on them."""
