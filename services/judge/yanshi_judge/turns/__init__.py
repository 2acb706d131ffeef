"""A granted turn until it ends, and drafts that wait for the owner."""
