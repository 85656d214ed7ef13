"""Check and time oneDNN primitives. Importing this package loads neither NumPy nor oneDNN."""

__version__ = "0.1.0"
