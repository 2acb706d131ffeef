"""Changes to the settings file, as `yanshi init`, pairing and the first run make them."""
