"""Acts of privacy and retention, carried out by what each table declares."""
