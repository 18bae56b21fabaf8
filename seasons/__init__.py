"""Boards and seasons: their options, their calendar and their scoring rules."""
