"""The feed of changes, made from the journal."""
