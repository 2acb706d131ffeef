"""Readers for the files that people bring their history in."""
