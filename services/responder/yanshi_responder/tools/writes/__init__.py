"""Tool calls that change something: stored first, and confirmed when risky."""
