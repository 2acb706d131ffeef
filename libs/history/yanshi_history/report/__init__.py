"""The chat report: one page, counted and drawn with no model."""
