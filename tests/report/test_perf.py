import pytest
from support import jobs

from benchdnn_py.core.errors import UsageError
from benchdnn_py.core.result import Result, Timing
from benchdnn_py.report.perf import perf_line

RESULT = Result("EXECUTED", impl="jit", flops=8e6, read_bytes=3000, written_bytes=1000, timing=Timing(2, 3, 4, 8, 9))
RESULT.create_ms, RESULT.describe_ms = 1.5, 0.5


@pytest.mark.parametrize(
    ("template", "line"),
    [
        ("%time%,%-time%,%0time%,%+time%", "2,2,4,8"),
        ("%Mops%,%-Gflops%,%0Gflops%,%Kiobytes%,%Mbw%", "8,4,2,4,2"),
        ("%+ctime%,%cpdtime%,%cptime%", "1.5,0.5,1"),
        ("%driver%;%impl%;%name%;%dir%;%desc%", "conv;jit;x;FWD_B;ic3ih8oc4oh6kh3ph0nx"),
        (
            "csv",
            "perf,cpu,jit,x,FWD_B,f32:f32:f32,any,any,any,direct,,1,2,3,1,8,8,4,1,6,6,1,3,3,1,1,1,0,0,0,0,0,0,0.008,2,4,4,2",
        ),
        ("perf,%n,%z,%MO,%-t,%0Gp", "perf,x,FWD_B,8,2,2"),
    ],
)
def test_tokens(template, line):
    (job,) = jobs(f"--conv --perf-template={template} ic3ih8oc4kh3nx")
    assert perf_line(job, RESULT) == line


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--perf-template=%tiem%", "did you mean %time%"),
        ("--precision=-1%", "out of range"),
        ("--cold-cache=custom", "none, wei, all"),
        ("--cold-cache=all+tbl", r"\+tlb"),
        ("--summary=impls", "did you mean impl"),
    ],
)
def test_a_bad_setting_names_the_fix(option, cause):
    with pytest.raises(UsageError, match=cause):
        jobs(f"--conv {option} ic3ih8oc4kh3")
