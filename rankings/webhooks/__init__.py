"""Signed messages that tell other programs when a season is archived or corrected."""
