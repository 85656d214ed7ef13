"""Measures how long a primitive takes."""
