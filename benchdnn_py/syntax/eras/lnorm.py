"""Layer normalization in older releases."""

from benchdnn_py.syntax.eras.bnorm import defaults, modernise

__all__ = ["defaults", "modernise"]
