"""Faults under load, judged by what reached the fake endpoint."""
