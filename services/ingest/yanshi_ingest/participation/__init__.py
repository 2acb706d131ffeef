"""How the owner takes part in a group, counted for the judge."""
