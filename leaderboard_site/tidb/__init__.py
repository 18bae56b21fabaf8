"""The database backend behind `tidb://`."""
