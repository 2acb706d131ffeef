"""Import: by upload or paste, and then the names in a group's text export."""
