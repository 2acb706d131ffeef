"""Memory: what does the twin know?"""
