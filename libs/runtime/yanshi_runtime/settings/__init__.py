"""The settings file, `yanshi.toml`, and its counterpart in the environment."""
