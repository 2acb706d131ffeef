"""How the twin comes to be like its owner: habits, lessons, readiness and when to speak."""
