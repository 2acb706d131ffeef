"""How messages become memories: one model proposes, code checks, and a second call reviews."""
