"""Signing in, by a one-time link or the admin token, and out."""
