"""Contracts that the outbox owns: sends, endpoints, media and alerts."""
