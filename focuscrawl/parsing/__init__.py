"""Bytes to a `ParsedPage`: main content, links and metadata. No I/O."""
