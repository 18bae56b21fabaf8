"""A database that is sharded by player, behind MariaDB's Spider engine. It is a Django backend."""
