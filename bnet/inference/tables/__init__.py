"""The method for networks of tables: exact variable elimination, run by the core."""
