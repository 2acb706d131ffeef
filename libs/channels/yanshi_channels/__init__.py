"""A folder for each endpoint, with its record, decoder and driver, and what they share."""
