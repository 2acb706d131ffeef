"""A folder for each page, with its `routes.py`, templates, `words.toml`, CSS and scripts."""
