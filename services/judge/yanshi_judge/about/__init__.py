"""What the owner has told the twin: of their own life, and of who is who."""
