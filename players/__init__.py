"""Players: their ids, their profiles, and what is kept of them after an erasure."""
