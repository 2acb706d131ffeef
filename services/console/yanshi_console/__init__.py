"""Console: the front api_app."""
