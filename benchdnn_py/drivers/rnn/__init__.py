"""The recurrent network driver."""

from benchdnn_py.drivers.rnn.driver import Rnn

__all__ = ["Rnn"]
