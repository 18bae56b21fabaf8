from rankings.index.stores import rank_store


def reconcile():
    """Does at once what a server's background threads would."""
    store = rank_store()
    store.catch_up()
    vars(store)["_next_repair_at"] = 0
    store.repair()
