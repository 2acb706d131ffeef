"""The nightly diary."""
