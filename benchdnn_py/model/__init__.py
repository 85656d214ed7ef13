"""Whole networks, built from the drivers' problems. It holds no operator's maths."""
