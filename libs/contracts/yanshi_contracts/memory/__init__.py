"""Contracts that memory owns: recall, memories and distilling."""
