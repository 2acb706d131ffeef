"""The diary: the twin's account of each day, with the messages behind each item."""
