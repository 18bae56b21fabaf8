"""A `ModelAdmin` for each kind of thing that the admin lists."""
