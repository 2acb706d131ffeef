"""Runs: the list, and one run taken apart. Nothing here sends, or sends again."""
