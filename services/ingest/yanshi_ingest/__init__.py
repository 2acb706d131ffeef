"""Ingest: what was said?"""
