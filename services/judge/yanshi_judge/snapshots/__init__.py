"""What a turn is shown: the talk, summaries and what memory recalls."""
