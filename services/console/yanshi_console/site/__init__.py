"""What all pages stand on. Nothing here is imported before the first page is asked for."""
