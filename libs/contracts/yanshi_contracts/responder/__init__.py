"""Contracts that the responder owns: tools, the coach and the diary."""
