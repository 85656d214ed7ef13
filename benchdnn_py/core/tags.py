"""Format tags: letter tags (aBcd16b), meta tags (axb) and named formats (nChw16c)."""

import re
from functools import lru_cache

from benchdnn_py.core.errors import UsageError

ANY = "any"
HOST_SCALAR = "host_scalar"  # stands for a tag where a value is passed by itself
_UNLETTERED = (ANY, "undef", "grouped")
LETTERS = "abcdefghijkl"
_FAMILIES = (  # the letters in logical order, and those a name must have
    ("goidhw", "goi"),
    ("oidhw", "oi"),
    ("ncdhw", "nc"),
    ("tnc", "tn"),
    ("ldnc", "ldnc"),
    ("ldsnc", "ldsnc"),
    ("ldigo", "ldo"),
)
_SHAPE = re.compile(r"([a-lA-Lx]+)((?:[1-9][0-9]{0,3}[a-l])*)")


def normalise(text: str) -> str:
    """The letter or meta tag that `text` stands for."""
    # Case marks blocked dimensions, so it is free only in a tag with no blocks.
    tag = text if any(c.isdigit() for c in text) else text.lower()
    tag = tag.removeprefix("mkldnn_").removeprefix("dnnl_")
    if tag in _UNLETTERED or tag.endswith("_s8s8"):
        return tag
    tag = "a" if tag == "x" else _to_letters(tag)
    if not _is_valid(tag):
        raise UsageError(f"{text!r} is not a format tag; examples are any, abx, axb, nhwc and aBcd16b")
    return tag


def _to_letters(name: str) -> str:
    used = {c for c in name.lower() if c.isalpha()}
    for family, required in _FAMILIES:
        if set(required) <= used <= set(family):
            present = "".join(c for c in family if c in used)
            letters = LETTERS[: len(present)]
            return name.translate(str.maketrans(present + present.upper(), letters + letters.upper()))
    return name


def _is_valid(tag: str) -> bool:
    parts = _SHAPE.fullmatch(tag)
    if not parts:
        return False
    outer, blocks = parts.groups()
    named = sorted(outer.lower().replace("x", "", 1))
    blocked = {c.lower() for c in outer if c.isupper()}
    return named == list(LETTERS[: len(named)]) and blocked == {c for c in blocks if c.isalpha()}


@lru_cache(maxsize=4096)
def for_rank(tag: str, rank: int) -> str:
    """`tag` with the x of a meta tag written out for a tensor of `rank` dimensions."""
    if tag in _UNLETTERED or tag.endswith("_s8s8"):
        return tag
    named = len({c for c in tag.lower() if c in LETTERS})
    if "x" in tag:
        beyond = LETTERS[rank:] + "m"
        return re.sub(f"(?i)[0-9]*[{beyond}]", "", tag.replace("x", LETTERS[named:rank]))
    if named != rank:
        raise UsageError(f"tag {tag} has {named} dimensions but the tensor has {rank}; abx and axb fit any rank")
    return tag
