"""The vector index, embedded or on a server. It is derived from SQL and holds no text."""
