"""Readiness, lessons and style notes."""
