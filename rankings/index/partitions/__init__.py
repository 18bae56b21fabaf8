"""What the shared stores have in common: how a season is split, and how its parts are merged."""
