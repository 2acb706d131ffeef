"""PostgreSQL, which replicas share. It is imported only when it is used."""
