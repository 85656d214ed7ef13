"""A driver and a model operator, as another package would add them."""
