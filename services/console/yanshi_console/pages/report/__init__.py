"""The chat report, of the archive or of files that are not kept."""
