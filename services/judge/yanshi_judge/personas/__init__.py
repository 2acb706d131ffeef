"""Personas and their versions."""
