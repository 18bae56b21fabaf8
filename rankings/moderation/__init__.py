"""What moderators do: voids, bans, erasures and exports of a player's data."""
