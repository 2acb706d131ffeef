"""One service's SQL, on SQLite or PostgreSQL."""
