"""Where a player's data can be stored, and how to take them out of text."""
