"""Takes each bubble to its endpoint at most once, at a person's pace."""
