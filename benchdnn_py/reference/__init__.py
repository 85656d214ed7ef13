"""The maths, in NumPy. Nothing here calls oneDNN."""
