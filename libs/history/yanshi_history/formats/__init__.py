"""The readers of export formats. Each turns its format into records."""
