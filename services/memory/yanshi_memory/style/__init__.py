"""How the owner types in each chat: their real exchanges, and the forms of their turns."""
