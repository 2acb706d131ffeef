"""Console: the pages, and the one address of the API."""
