"""Players' tokens, with which a game that has no server writes its own scores."""
