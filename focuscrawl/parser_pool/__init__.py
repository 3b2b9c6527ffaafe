"""Parsing in worker processes, so that a document that hangs, crashes or exhausts memory fails alone."""
