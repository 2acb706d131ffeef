"""Downloads media, puts it into words, and serves what is being sent."""
