"""Fake endpoints, a scripted model and real servers, for tests and benchmarks."""
