"""The `yanshi` command."""
