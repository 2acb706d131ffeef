"""How the twin behaves in a group: its pace, and its cost."""
