"""Splits long work into parts, which any worker may take."""
