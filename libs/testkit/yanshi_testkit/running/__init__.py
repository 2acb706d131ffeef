"""Yanshi under test: one service, or the whole product."""
