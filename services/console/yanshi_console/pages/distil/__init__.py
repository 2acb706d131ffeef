"""Distilling: measure, show what a model would see, and on a yes send it. Then a draft."""
