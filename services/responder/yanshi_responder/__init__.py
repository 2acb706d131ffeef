"""Responder: what does the twin say?"""
