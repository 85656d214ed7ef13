"""Fills a primitive's inputs and holds its outputs against the reference."""
