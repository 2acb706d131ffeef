"""All of memory's SQL."""
