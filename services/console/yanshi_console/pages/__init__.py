"""A folder for each page, with its routes (`pages`), templates, `words.toml`, CSS and scripts."""
