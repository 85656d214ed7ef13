import os

# As in a checking worker: spinning threads would starve the tests that run beside these.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# The tests expect the library to be right, and docs/library-faults.md knows its faults only up to here.
os.environ.setdefault("ONEDNN_MAX_CPU_ISA", "AVX512_CORE_BF16")
os.environ.pop("PYTHONUNBUFFERED", None)  # containers often set it, and it would hide output that is never flushed

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=3000)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--lib", help="a oneDNN 3.x library for the tests that drive one in their own process")


def pytest_configure(config):
    if path := config.getoption("lib"):
        from benchdnn_py.dnnl.library import Library

        chosen = Library(path)  # before anything imports NumPy
        import support

        support.library = lambda: chosen
