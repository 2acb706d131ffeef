"""What a model proposes to remember, and the checks on it. No SQL, and no calls."""
