"""Pruning the ledger: `sweep` finds the old events, and `folding` keeps what is needed of them."""
