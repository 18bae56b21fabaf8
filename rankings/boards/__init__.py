"""The actions that create and change boards."""
