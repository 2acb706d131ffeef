"""The gate: what code can tell from the form of a draft."""
