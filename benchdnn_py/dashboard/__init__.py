"""A static site from a folder of runs."""
