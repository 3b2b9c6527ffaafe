"""The search index, the query language and ranking."""
