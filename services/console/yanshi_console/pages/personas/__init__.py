"""Personas: the list, the editor, versions, and the blind test."""
