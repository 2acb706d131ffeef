"""Memory's copy of the messages and chats that other services announce."""
