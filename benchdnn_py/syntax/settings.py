"""Options that say how to run, not what."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from benchdnn_py.core.errors import UsageError
from benchdnn_py.syntax.options import option
from benchdnn_py.syntax.templates import parse_template
from benchdnn_py.syntax.values import BOOL, TEXT, Codec, choice, integer, number, parse_float, parse_int, show_float

ISAS = (
    *("sse41", "avx", "avx2", "avx2_vnni", "avx2_vnni_2", "avx512_core", "avx512_core_vnni", "avx512_core_bf16"),
    *("avx512_core_fp16", "avx512_core_amx", "avx512_core_amx_fp16", "avx10_2_512", "avx10_2_512_amx_2"),
)
SUMMARIES = ("failures", "impl", "impl-csv")
_POSIX_CLASSES = {"digit": "0-9", "alpha": "a-zA-Z", "alnum": "a-zA-Z0-9", "lower": "a-z", "upper": "A-Z", "space": " "}


def basic_regex(pattern: str) -> re.Pattern[str]:
    """A POSIX basic regular expression, in which + ? ( ) { } | are special only behind a backslash."""
    swapped = re.sub(r"\\?[+?(){}|]|\\.", lambda found: _swap_escape(found[0]), pattern)
    for name, members in _POSIX_CLASSES.items():
        swapped = swapped.replace(f"[:{name}:]", members)
    try:
        return re.compile(re.sub(r"^\*", r"\\*", swapped))
    except (re.error, OverflowError, RecursionError) as error:
        raise UsageError(f"not a regular expression: {error}") from None


def _swap_escape(text: str) -> str:
    return "\\" + text if len(text) == 1 else text[1] if text[1] in "+?(){}|" else text


def _checked(check: Any, grammar: str) -> Codec:
    def parse(text: str) -> str:
        check(text)
        return text

    return Codec(parse, grammar)


def _parse_engine(text: str) -> str:
    if text.lower().partition(":")[0] == "gpu":
        raise UsageError("only the CPU engine is supported; use --engine=cpu")
    return choice("cpu", aliases={"cpu:0": "cpu"}).parse(text)


def _parse_library(text: str) -> str:
    path = Path(text).expanduser()
    if not path.is_file():
        raise UsageError(f"{path} is not a file; give the path of libdnnl.so itself")
    return str(path.absolute())


def _parse_bytes(text: str) -> int:
    found = re.fullmatch(r"([0-9.]+)(?:([kmgt])i?)?b?", text.lower())
    if not found:
        raise UsageError(f"{text!r} is not a size, such as 512M or 8G")
    return int(parse_float(found[1]) * 1024 ** " kmgt".index(found[2] or " "))


def _parse_shard(text: str) -> tuple[int, int]:
    index, slash, count = text.partition("/")
    if not slash:
        raise UsageError("expected I/N, as in 1/4 for the first of four shards")
    shards = parse_int(count, 1)
    return parse_int(index, 1, shards), shards


def _parse_percent(text: str) -> float:
    return parse_float(text.removesuffix("%"), 0) / 100


class ColdCache(NamedTuple):
    arguments: str  # none, wei or all
    tlb_bytes: int = 0

    def __str__(self) -> str:
        return self.arguments + (f"+tlb:{show_float(self.tlb_bytes / 2**20)}M" if self.tlb_bytes else "")


def _parse_cold_cache(text: str) -> ColdCache:
    found = re.fullmatch(r"([^+]*)(\+tlb(?::(.+))?)?", text.lower())
    if not found:
        raise UsageError("the only extension is +tlb[:SIZE], as in all+tlb:2G")
    return ColdCache(choice("none", "wei", "all").parse(found[1]), _parse_bytes(found[3] or "1g") if found[2] else 0)


def _parse_summary(text: str) -> tuple[str, ...]:
    words = text.lower().split("+")
    wanted = {choice(*SUMMARIES).parse(word.removeprefix("no-")): not word.startswith("no-") for word in words if word}
    return tuple(name for name in SUMMARIES if wanted.get(name))


def _setting(codec: Codec, default: str | None, help: str) -> Any:
    return option(codec, default, help, is_list=False)


_MODE = choice("C", "P", "CP", "F", "S", "B", "R", "I", "L", aliases={"pc": "CP"})
_SUBSTRINGS = Codec(lambda text: tuple(filter(None, text.split(","))), "TEXT[,...]", ",".join)
SIZE = Codec(_parse_bytes, "SIZE")
_PERCENT = Codec(_parse_percent, "PERCENT", lambda share: f"{100 * share:g}%")
_COLD_CACHE = Codec(_parse_cold_cache, "none|wei|all[+tlb[:SIZE]]")
_SUMMARY = Codec(_parse_summary, "[no-]failures|impl|impl-csv[+...]", "+".join)
_CLEARED_BY_RESET = {"match": None, "allow_unimpl": False, "impl": (), "logged_ms": None, "logged_calls": None}
_RIVALS = {
    "impl": "skip_impl",
    "skip_impl": "impl",
    "global_impl": "global_skip_impl",
    "global_skip_impl": "global_impl",
}


@dataclass(frozen=True, kw_only=True, eq=False)  # every job looks it up in caches, and an identity hashes at once
class Settings:
    """These apply to the problems after them."""

    mode: str = _setting(_MODE, "C", "Check, Performance, both, Fast, Simulate, Bitwise, Run once, Initialise or List")
    max_ms_per_prb: float | None = _setting(
        number(1e-3), None, "the longest that a problem is timed (250; variants: 3000)"
    )
    fix_times_per_prb: int = _setting(integer(0), "0", "time exactly this many runs")
    precision: float = _setting(_PERCENT, "1%", "stop timing once the median is known this well; 0 uses all the time")
    rounds: int | None = _setting(integer(1, 1000), None, "fresh processes that time each problem (1; variants: 6-20)")
    raw_samples: bool = _setting(BOOL, "false", "keep every timed run in the results file")
    cold_cache: ColdCache = _setting(_COLD_CACHE, "none", "time with these arguments out of the caches")
    logged_ms: float | None = _setting(number(0), None, "the time of one call in an application's log")
    logged_calls: int | None = _setting(integer(0, 2**53), None, "the number of calls in that log")
    repeats_per_prb: int = _setting(integer(1), "1", "run each problem this many times")
    skip_impl: tuple[str, ...] = _setting(_SUBSTRINGS, "", "pass over kernels whose name holds any of these")
    impl: tuple[str, ...] = _setting(_SUBSTRINGS, "", "take the first kernel whose name holds one of these")
    global_skip_impl: tuple[str, ...] = _setting(_SUBSTRINGS, "", "--skip-impl that overrides batches and --reset")
    global_impl: tuple[str, ...] = _setting(_SUBSTRINGS, "", "--impl that overrides batches and --reset")
    check_ref_impl: bool = _setting(BOOL, "false", "fail if the kernel is a reference one")
    summary: tuple[str, ...] = _setting(_SUMMARY, "", "end with the first failures, or a count of each kernel")
    match: str | None = _setting(_checked(basic_regex, "REGEX"), None, "keep problems whose repro line matches")
    start: int = _setting(integer(0), "0", "skip problems numbered below this")
    canonical: bool = _setting(BOOL, "false", "write defaults out in repro lines")
    perf_template: str = _setting(_checked(parse_template, "def|csv|TEMPLATE"), "def", "the format of perf lines")
    allow_unimpl: bool = _setting(BOOL, "false", "UNIMPLEMENTED is not a failure")
    attr_same_pd_check: bool = _setting(BOOL, "false", "fail if the attributes change the kernel")
    cpu_isa_hints: str = _setting(choice("none", "no_hints", "prefer_ymm"), "none", "the library's ISA hint")
    timeout: float | None = _setting(number(1e-3), None, "seconds before a problem is killed (scaled to its size)")
    verbose: int = _setting(integer(0), "0", "1 names each problem as it ends with its kernel; also -vN")
    engine: str = _setting(Codec(_parse_engine, "cpu"), "cpu", "only the CPU is supported")

    def given(self, field: str, value: Any) -> "Settings":
        """These settings after one more option. Of --impl and --skip-impl, the later holds."""
        rival: dict[str, Any] = {_RIVALS[field]: ()} if field in _RIVALS else {}
        return replace(self, **{field: value}, **rival)

    def after_reset(self, keeps_skip_impl: bool) -> "Settings":
        skip_impl = self.skip_impl if keeps_skip_impl else ()
        cleared: dict[str, Any] = {"skip_impl": skip_impl, **_CLEARED_BY_RESET}
        return self if cleared.items() <= vars(self).items() else replace(self, **cleared)

    @property
    def impl_filter(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The kernels to pass over, and the only ones to take."""
        if self.global_skip_impl or self.global_impl:
            return self.global_skip_impl, self.global_impl
        return self.skip_impl, self.impl

    @property
    def checks(self) -> bool:
        return "C" in self.mode

    @property
    def times(self) -> bool:
        return self.mode in ("P", "CP", "F", "S")

    @property
    def time_limit_ms(self) -> float:
        return self.max_ms_per_prb or (10 if self.mode == "F" else 3000)


@dataclass(frozen=True, kw_only=True)
class Target:
    """What a problem runs on. These take comma lists, and apply to the problems after them."""

    lib: str | None = option(Codec(_parse_library, "PATH"), None, "a oneDNN 3.x library, in place of the wheel's")
    isa: str | None = option(choice(*ISAS), None, "the newest instruction set that the library may use")
    threads: int | None = option(integer(1, 4096), None, "the library's thread count")


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """These apply to the whole run, wherever they stand on the command line."""

    csv: str | None = _setting(TEXT._replace(grammar="PATH"), None, "the results file (a new one in ./results)")
    no_csv: bool = _setting(BOOL, "false", "write no results file")
    resume: bool = _setting(BOOL, "false", "continue the run that wrote --csv")
    label: str = _setting(TEXT, "", "names the commit or build in the results")
    jobs: int | None = _setting(integer(1, 1024), None, "problems checked at once (the cores, for small problems)")
    memory_limit: int | None = _setting(SIZE, None, "skip problems that need more (what is free)")
    shard: tuple[int, int] | None = _setting(Codec(_parse_shard, "I/N"), None, "run only the Ith of N shares")
    scheduler: str | None = _setting(TEXT._replace(grammar="ADDRESS"), None, "run on this Dask cluster")


# Accepted because batches carry them. They steer GPUs or native benchdnn's own machinery, never a CPU result.
WITHOUT_EFFECT = {
    **dict.fromkeys(("fast-ref", "fast-ref-gpu", "mem-check", "allow-enum-tags-only"), BOOL),
    "memory-kind": choice("usm", "buffer", "usm_device", "usm_shared"),
    "stream-kind": choice("def", "in_order", "out_of_order"),
    "num-streams": integer(1),
    "execution-mode": choice("direct", "graph"),
    "mode-modifier": choice("P", "M", "PM", "MP"),
}
