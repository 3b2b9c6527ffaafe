"""One crawl by many workers, each with sites of its own. `store.team` has the SQL."""
