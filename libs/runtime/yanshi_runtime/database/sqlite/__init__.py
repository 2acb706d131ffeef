"""SQLite, the default: a file for each service."""
