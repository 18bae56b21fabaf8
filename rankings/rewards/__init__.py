"""Grants: the rewards that final tables give, each paid once."""
