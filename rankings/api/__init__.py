"""The HTTP API under /v1: its keys, its wire format and its views."""
