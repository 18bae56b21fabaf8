"""Checking ranks against the ledger, and repairing or rebuilding them."""
