"""Reading across chats, for the owner."""
