"""Lets a request that finds the rank store behind wake the reconciler before its next tick."""

import threading

store_is_behind = threading.Event()
