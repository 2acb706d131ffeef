"""About me: the statements that the twin may repeat, each with its audience and its end."""
