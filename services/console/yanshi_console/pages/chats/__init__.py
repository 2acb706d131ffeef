"""Chats: the list, a chat's archive as a conversation, search, and settings."""
