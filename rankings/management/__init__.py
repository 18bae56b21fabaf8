"""The `rostrum` commands."""
