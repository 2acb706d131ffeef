"""History in bulk: imports, the names in them, and reading the archive back."""
