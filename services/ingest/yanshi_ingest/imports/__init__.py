"""History in bulk: imports, moving and undoing them, and the names in them."""
