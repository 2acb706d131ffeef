"""Contracts that ingest owns: what was said, and by whom."""
