"""How ready a chat is for the twin to speak alone."""
