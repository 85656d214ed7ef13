"""The graph driver: graphs of the Graph API, read from JSON, run by the library and checked by NumPy."""
