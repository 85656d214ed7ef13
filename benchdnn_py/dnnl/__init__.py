"""oneDNN behind cffi. Only worker processes open the library."""
