"""Made-up talk and events."""
