"""Measurements of the product, taken from outside."""
