"""reorder in earlier releases."""

import itertools
import re
from collections.abc import Iterator

from benchdnn_py.core import tags
from benchdnn_py.core.attr import Attr
from benchdnn_py.syntax.dialect import Dialect
from benchdnn_py.syntax.eras import Spelling, Values
from benchdnn_py.syntax.options import Option
from benchdnn_py.syntax.values import BOOL, Codec, choice, number

_RENAMED = {"idt": ("sdt",), "odt": ("ddt",), "dt": ("sdt", "ddt"), "fmt": ("ifmt", "ofmt")}
_OLD_FLAGS = {"none": "", "conv_s8s8": "s8s8_comp:1", "gconv_s8s8": "s8s8_comp:3"}
_OLD_FLAGS |= {"conv_zp_comp": "zp_comp:1", "gconv_zp_comp": "zp_comp:3"}


def _format_name(text: str) -> str:
    """Kept as written, since 0.18 takes the meaning of per_oc from it."""
    tags.normalise(text)
    return text


def _retired(name: str, codec: Codec, default: object, help: str, is_list: bool = True) -> Option:
    return Option(codec, default, help, name, name.replace("-", "_"), is_list=is_list)


_FORMAT = Codec(_format_name, "FORMAT")
_SCALES = Codec(lambda text: tuple(map(number(0).parse, text.split(","))), "FLOAT[,...]")
retired = (
    _retired("both-dir-dt", BOOL, False, "also with the two types swapped"),
    _retired("ifmt", _FORMAT, None, "layout of the source"),
    _retired("ofmt", _FORMAT, None, "layout of the destination"),
    _retired("both-dir-fmt", BOOL, False, "also with the two layouts swapped"),
    _retired("alg", choice("reference", "bootstrap"), "reference", "how benchdnn made its expected values"),
    _retired("def-scales", _SCALES, (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0), "what a scale of 0 stands for", False),
)
takes_shape_lists = True


def outlasts_reset(dialect: Dialect) -> tuple[str, ...]:
    return ("sdt", "ddt", "ifmt", "ofmt") if dialect < (1, 0) else ()


def modernise(name: str, value: str, dialect: Dialect) -> list[Spelling] | None:
    if name in _RENAMED:
        return [(new, value) for new in _RENAMED[name]]
    if name in ("stag", "dtag"):
        return [(name, value), ("ifmt" if name == "stag" else "ofmt", "")]
    if name in ("both-dir-dt", "both-dir-fmt"):
        return [(name, "false,true" if value and BOOL.parse(value) else "false")]  # whether to swap
    if name == "oflag" and value:
        joined = re.sub(r":(?=[a-z])", "+", value.lower())
        return [(name, re.sub(r"\w+", lambda word: _OLD_FLAGS.get(word[0], word[0]), joined))]
    return None


def variants(values: Values, dialect: Dialect) -> Iterator[Values]:
    swaps_types, ifmt, ofmt, swaps_formats, _, scales = [values.pop(entry.field) for entry in retired]
    if swaps_types:
        if values["sdt"] == values["ddt"]:
            return
        values["sdt"], values["ddt"] = values["ddt"], values["sdt"]
    if ifmt or ofmt or swaps_formats:
        names = [ifmt or values["stag"], ofmt or values["dtag"]]
        if swaps_formats and names[0] == names[1]:
            return
        source, target = reversed(names) if swaps_formats else names
        values["stag"], values["dtag"] = tags.normalise(source), tags.normalise(target)
        if (oscale := values["attr"].oscale) and oscale.policy == "per_oc":
            values["attr"] = values["attr"]._replace(oscale=oscale._replace(policy=_channel_policy(source)))
    for attr in _without_zero_scales(values["attr"], scales):
        yield values | {"attr": attr}


def _channel_policy(name: str) -> str:
    """Where the output channels of a named format are: data, grouped weights, or weights."""
    letters = name.lower().removeprefix("mkldnn_")
    return "per_dim_01" if "g" in letters else "per_dim_0" if "o" in letters else "per_dim_1"


def _without_zero_scales(attr: Attr, scales: tuple[float, ...]) -> list[Attr]:
    """Up to 3.4 a scale of 0 stood for each of --def-scales. It has no other useful meaning."""
    if attr.oscale and attr.oscale.value == 0:
        return [attr._replace(oscale=attr.oscale._replace(value=scale)) for scale in scales]
    if all(quant.value != 0 for quant in attr.scales):
        return [attr]
    choices = [[quant._replace(value=s) for s in scales] if quant.value == 0 else [quant] for quant in attr.scales]
    return [attr._replace(scales=chosen) for chosen in itertools.product(*choices)]
