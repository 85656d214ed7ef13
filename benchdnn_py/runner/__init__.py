"""Turns jobs into results, in worker processes."""
