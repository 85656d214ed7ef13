"""The descriptor of a recurrent network."""

from typing import NamedTuple

from benchdnn_py.syntax.descriptors import Descriptor, pair_reader, required
from benchdnn_py.syntax.dialect import Dialect

_read = pair_reader("l t mb sic slc dhc dic dlc")


class SequenceShape(NamedTuple):
    l: int  # noqa: E741
    t: int
    mb: int
    sic: int  # channels of the first state
    slc: int  # of the first layer's input
    dhc: int  # of a gate
    dic: int  # of a cell's output, which only a projection makes differ from dhc


def _parse(text: str, dialect: Dialect) -> tuple[SequenceShape, str]:
    numbers, name = _read(text)
    numbers = {"l": 1, "t": 1, "mb": 2} | numbers
    required(numbers, "l", "t", "mb", "sic")
    if "dhc" not in numbers and ("dlc" in numbers or dialect < (1, 4)):  # dic was the hidden size, and dlc repeated it
        numbers["dhc"] = numbers.get("dic")
    sic = numbers["sic"]
    slc, dhc = numbers.get("slc") or sic, numbers.get("dhc") or sic
    return SequenceShape(numbers["l"], numbers["t"], numbers["mb"], sic, slc, dhc, numbers.get("dic") or dhc), name


SEQUENCE = Descriptor(
    _parse,
    lambda shape, canonical: "".join(f"{key}{size}" for key, size in zip(shape._fields, shape, strict=True)),
    "lXtXmbXsicXslcXdhcXdicX[nNAME] with layers, time steps, minibatch, and channels of the first state, the input, "
    "a gate and the projection. Only sic is required: l and t are 1, mb is 2, slc and dhc are sic, and dic is dhc",
    SequenceShape._asdict,
    lambda shape, mb: shape._replace(mb=mb),
)
