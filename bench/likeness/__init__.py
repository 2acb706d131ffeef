"""Whether the twin sounds like real people who are played as its owner."""
