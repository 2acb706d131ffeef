"""Changes to what was imported: undoing, moving, and giving lines to the right people."""
