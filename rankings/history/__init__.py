"""Seasons that have ended: freezing them, and storing their final tables."""
