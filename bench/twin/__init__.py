"""Measures the import, the report and the style distance."""
