"""Today: what needs the owner, what the twin said, why it kept silent, and what that cost."""
