"""Pairing: a bot learns who its owner is."""
