"""The Python API. It runs the same code as the command line, returns DataFrames, and raises where that would exit."""
