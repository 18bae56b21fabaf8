"""What every other layer uses: raw SQL, the sort key, errors and the cache of boards."""
