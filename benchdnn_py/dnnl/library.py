"""Opens one oneDNN library. This module must not import NumPy: newer builds need their own libstdc++ loaded first."""

import ctypes
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from typing import Any

import cffi

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.parallel import CPUS
from benchdnn_py.core.resources import CDEFS

Handle = Any
_OMP_PAUSE_SOFT = 1
_RUNTIME_TBB = 4
_M_ARENA_MAX = -8
_WHEEL = "onednn-cpu-gomp"


class LibraryError(Exception):
    """A call returned a status other than success."""

    def __init__(self, action: str, status: str) -> None:
        super().__init__(f"{action}: {status.replace('_', ' ')}")
        self.status = status


def bundled_path() -> str:
    try:
        files = metadata.files(_WHEEL) or []
    except metadata.PackageNotFoundError:
        files = []
    for file in files:
        if file.name == "libdnnl.so.3":
            return str(Path(str(file.locate())).resolve())
    raise UsageError(f"{_WHEEL} is not installed (it exists for Linux x86-64 only); pass --lib=PATH of a oneDNN 3.x")


class Library:
    """A process holds one: builds share a soname and an OpenMP runtime, and the ISA can be set only once."""

    def __init__(self, path: str | None = None, isa: str | None = None, hints: str = "none") -> None:
        self.path = path or bundled_path()
        self.ffi = cffi.FFI()
        self.ffi.cdef("".join(file.read_text() for file in sorted(CDEFS.glob("*.h"))))
        self.c = self._open()
        self._keeping_gil = ctypes.PyDLL(self.path)
        self.const: Callable[[str], int] = cache(lambda name: getattr(self.c, f"dnnl_{name}"))
        self.isa = self._set_isa(isa, hints)
        self.engine = self.create("engine", "engine_create", self.const("cpu"), 0, owned=False)
        self.stream = self.create("stream", "stream_create", self.engine, self.const("stream_in_order"), owned=False)
        self.may_time = True
        self._has_openmp = hasattr(self.c, "omp_set_num_threads")
        unasked = len(CPUS) if self.c.dnnl_version().cpu_runtime == _RUNTIME_TBB else 1
        self.default_threads: int = self.c.omp_get_max_threads() if self._has_openmp else unasked

    def _open(self) -> Any:
        try:
            c = self._load()
        except OSError as error:
            raise UsageError(
                f"cannot open {self.path}: {str(error).partition('.  Additionally')[0].partition(': ')[2]}"
            ) from None
        if not hasattr(c, "dnnl_version"):
            raise UsageError(f"{self.path} is not oneDNN 3.x: it has no dnnl_version")
        found = c.dnnl_version()
        self.version = (found.major, found.minor, found.patch)
        if found.major != 3:
            raise UsageError(f"{self.path} is oneDNN {self.version_text}; only 3.x can be driven")
        return c

    def _load(self) -> Any:
        """The loader seeks a library's dependencies beside the path that it is given, even if that is a link."""
        flags = self.ffi.RTLD_LOCAL | self.ffi.RTLD_NOW
        with suppress(OSError):
            return self.ffi.dlopen(self.path, flags)
        return self.ffi.dlopen(str(Path(self.path).resolve()), flags)

    def _set_isa(self, isa: str | None, hints: str) -> str:
        if hints != "none":
            self.call("set_cpu_isa_hints", self.const(f"cpu_isa_{hints}"))
        wanted = self.const(f"cpu_isa_{isa}") if isa else 0
        if wanted and self.c.dnnl_set_max_cpu_isa(wanted):
            raise UsageError(f"--isa={isa}: oneDNN {self.version_text} does not know it, or was built to ignore it")
        effective = self.c.dnnl_get_effective_cpu_isa()
        name = self.name_of("cpu_isa", effective).removeprefix("cpu_isa_")
        if wanted and wanted != effective:
            raise UsageError(f"--isa={isa}: this CPU lacks it; the library would use {name}")
        return isa or name

    @property
    def version_text(self) -> str:
        return ".".join(map(str, self.version))

    def name_of(self, enumeration: str, value: int) -> str:
        return self.ffi.string(self.ffi.cast(f"dnnl_{enumeration}_t", value)).removeprefix("dnnl_")

    def set_threads(self, count: int) -> None:
        if self._has_openmp:
            self.c.omp_set_num_threads(count)
        elif count != self.default_threads:
            raise UsageError(f"a thread count cannot be set: {self.path} is not built on OpenMP")

    def rest_threads(self) -> None:
        """Ends the spinning of idle OpenMP threads, which would disturb whatever is timed next."""
        if hasattr(self.c, "omp_pause_resource_all"):
            self.c.omp_pause_resource_all(_OMP_PAUSE_SOFT)

    def forgo_timing(self) -> None:
        """Saves memory in ways that would move a timing: buffers lie closer, and all threads share one heap."""
        self.may_time = False
        if hasattr(self.c, "mallopt"):
            self.c.mallopt(_M_ARENA_MAX, 1)

    def call(self, function: str, *arguments: Any) -> None:
        if status := getattr(self.c, "dnnl_" + function)(*arguments):
            raise LibraryError(function, self.name_of("status", status))

    def bound(
        self, function: str, arguments: Sequence[Handle | int], then: Callable[[int], int] | None = None
    ) -> Callable[[], int]:
        """A call to be timed. It gives the status, or what `then` makes of that as soon as the function returns.

        cffi gives up the GIL. Taking it back waits for the kernel's last stores, which no idle call shows.
        """
        foreign = self._keeping_gil["dnnl_" + function]  # indexing gives an object of its own
        foreign.restype = then or ctypes.c_int
        call = partial(foreign, *(each if isinstance(each, int) else self._pointer(each) for each in arguments))
        vars(call)["owners"] = arguments
        return call

    def _pointer(self, handle: Handle) -> object:
        return ctypes.c_void_p.from_param(int(self.ffi.cast("uintptr_t", handle)))

    def create(self, kind: str, function: str, *arguments: Any, owned: bool = True) -> Handle:
        """A new object of the C type `kind`. An owned one is destroyed with the last reference to it."""
        out = self.ffi.new(kind + " *")
        self.call(function, out, *arguments)
        return self.ffi.gc(out[0], getattr(self.c, _DESTRUCTORS[kind])) if owned else out[0]


_DESTRUCTORS = {
    "md": "dnnl_memory_desc_destroy",
    "memory": "dnnl_memory_destroy",
    "attr": "dnnl_primitive_attr_destroy",
    "post_ops": "dnnl_post_ops_destroy",
    "pd": "dnnl_primitive_desc_destroy",
    "primitive": "dnnl_primitive_destroy",
}
