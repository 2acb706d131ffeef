"""Replies that are written on trial, and neither stored nor sent."""
