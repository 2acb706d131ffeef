"""Proposes who is who, from the archive and the owner's remarks."""
