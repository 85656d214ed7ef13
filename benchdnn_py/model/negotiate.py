"""Chooses a layer's kernel, given the layouts that its inputs are already in."""

import dataclasses
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from benchdnn_py.core.errors import Skip
from benchdnn_py.core.result import Result
from benchdnn_py.dnnl.features import missing_type
from benchdnn_py.dnnl.library import Library, LibraryError
from benchdnn_py.dnnl.primitive import Descriptor, Primitive
from benchdnn_py.syntax.problem import Problem

Tags = Mapping[str, str]  # by argument; an input that is constant, and so free to take any layout, has none
# A transposition can leave the axes in any order. Some kernels accept the rarer ones and then compute wrongly.
_USUAL = re.compile("abx|axb|acd?e?b|aB(c|cd|cde)?[0-9]+b")  # channels first, last or blocked
_MATRICES = ("abx", "ba", "acb", "abdc", "acbd", "adbc")  # transposed, or with the heads of attention interleaved
_MANY_ROWS = 32


class Choice(NamedTuple):
    problem: Problem
    primitive: Primitive


class Negotiator:
    def __init__(self, library: Library, impl_filter: tuple[tuple[str, ...], ...] = ()) -> None:
        self._library, self._impl_filter = library, impl_filter

    def choose(self, problem: Any, tags: Tags) -> Choice | None:
        """The first proposal with a kernel better than the reference one, or else the first with any kernel."""
        fallback = None
        for options in _proposals(problem, tags):
            if choice := self.offer(dataclasses.replace(problem, **options)):
                if not is_slow(choice):
                    if problem.driver in ("conv", "deconv"):
                        return self._unmoved(choice, tags)
                    return self._by_columns(choice) if problem.driver == "matmul" else choice
                fallback = fallback or choice
        return fallback

    def offer(self, problem: Problem) -> Choice | None:
        """Raises Skip if the CPU lacks a type, which no other layout would mend."""
        plan = problem.plan()
        try:
            return Choice(problem, Primitive(Descriptor(self._library, plan, *self._impl_filter)))
        except LibraryError:
            if reason := missing_type(self._library, plan):
                raise Skip(reason) from None
            return None

    def _unmoved(self, ideal: Choice, tags: Tags) -> Choice:
        """The kernel that the library prefers, on the data as it lies if that kernel takes it."""
        fields = {"src": "stag", "diff_dst": "dtag", "dst": "dtag"}
        options: dict[str, Any] = {field: tags[arg] for arg, field in fields.items() if _is_usual(tags.get(arg, ""))}
        return self._if_same_kernel(ideal, options)

    def _by_columns(self, choice: Choice) -> Choice:
        """For `any`, the gemm kernel takes weights by rows. With many rows of data, that can double its time."""
        problem: Any = choice.problem
        is_gemm = choice.primitive.descriptor.impl == "gemm:jit:f32"
        if is_gemm and problem.wtag == "any" and math.prod(problem.shape.src[:-1]) >= _MANY_ROWS:
            return self._if_same_kernel(choice, {"wtag": "ba"})
        return choice

    def _if_same_kernel(self, choice: Choice, options: Mapping[str, Any]) -> Choice:
        changed = self.offer(dataclasses.replace(choice.problem, **options))
        return changed if changed and changed.primitive.descriptor.impl == choice.primitive.descriptor.impl else choice


def is_slow(choice: Choice) -> bool:
    """Two kernels for channels-first data are scalar loops too, and cost more than the reorders around a fast one."""
    impl = choice.primitive.descriptor.impl
    is_scalar = impl.startswith("simple_nchw") or (impl.startswith("ncsp_bnorm") and choice.problem.attr.post_ops)
    return bool(is_scalar) or Result("PASSED", impl=impl).is_reference_kernel


def _proposals(problem: Any, tags: Tags) -> Iterator[dict[str, Any]]:
    """Layout options, the cheapest for the neighbours first."""
    if problem.driver in ("conv", "deconv"):
        yield {}
    elif problem.driver == "matmul":
        stag, wtag, next_tag = (tags[arg] if tags.get(arg) in _MATRICES else "abx" for arg in ("src", "wei", "next"))
        wtag = "any" if "wei" not in tags and len(problem.shape.wei) == 2 else wtag
        for dtag in dict.fromkeys((next_tag, "abx")):
            yield {"stag": stag, "wtag": wtag, "dtag": dtag}
        yield {"stag": "abx", "wtag": wtag, "dtag": "abx"}
        yield {"stag": "abx", "wtag": "abx", "dtag": "abx"}
    else:
        first = next((tags[arg] for arg in ("workspace", "src", "dst", "diff_dst") if arg in tags), None)
        first = first or next(iter(tags.values()), "abx")
        first = first if _is_usual(first) else "abx"
        # A workspace means something only in the layout that wrote it.
        for tag in dict.fromkeys((first,) if "workspace" in tags else (first, "abx", "axb")):
            yield _in_layout(problem, tag)


def _is_usual(tag: str) -> bool:
    return bool(_USUAL.fullmatch(tag))


def _in_layout(problem: Any, tag: str) -> dict[str, Any]:
    if problem.driver in ("binary", "prelu"):
        first, second = problem.shape
        return {"stag": (tag, tag if first == second else "any" if problem.driver == "prelu" else _broadcast(tag))}
    if problem.driver == "concat":
        return {"stag": (tag,)}
    if problem.driver == "lnorm":
        return {"tag": (tag, "any")}
    return {"stag" if problem.driver in ("softmax", "reduction") else "tag": tag}


def _broadcast(tag: str) -> str:
    """The layout of an operand that is repeated over a tensor in `tag`."""
    return tag if tag.isalpha() else "abx"
