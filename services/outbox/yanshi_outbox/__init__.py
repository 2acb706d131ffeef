"""Outbox: did it go out?"""
