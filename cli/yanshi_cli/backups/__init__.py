"""Backups: a ZIP with a SQLite file for each service, whichever database it was made from."""
