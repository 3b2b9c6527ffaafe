"""Working on a stored crawl without fetching: explaining it, steering it, and changing its topic."""
