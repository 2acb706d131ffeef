"""The API calls whose answers span services."""
