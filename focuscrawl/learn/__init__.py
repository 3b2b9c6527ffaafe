"""A topic from examples, wider seeds, and learning from marks."""
