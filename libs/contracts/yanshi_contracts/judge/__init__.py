"""Contracts that the judge owns: personas, chat settings, turns and schedules."""
