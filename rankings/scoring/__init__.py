"""The write path: from submitted scores to one commit. Start at `submit.py`."""
