"""Deleting boards: `actions` makes one gone at once, and `purging` removes its data."""
