"""A chat's notes, to-dos and events."""
