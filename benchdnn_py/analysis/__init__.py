"""Reads results files, and draws conclusions from them."""
