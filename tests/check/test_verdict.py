import numpy as np
import pytest
from support import library, plan_of, result_of

from benchdnn_py.check.fill import generate
from benchdnn_py.check.verdict import check
from benchdnn_py.dnnl.execution import Execution
from benchdnn_py.dnnl.primitive import Descriptor, Primitive


def verdict_after(line, spoil):
    plan = plan_of(line)
    execution = Execution(Primitive(Descriptor(library(), plan)))
    run = execution.run
    execution.run = lambda: (run(), spoil(execution.buffers))
    return check(plan, execution)


@pytest.mark.parametrize("post_ops", ["", "relu:0.1", "tanh", "sum+gelu_tanh", "logistic+mul:f32:per_oc", "swish:1"])
@pytest.mark.parametrize("factor", [1.02, np.nan])
def test_any_one_element_can_fail_also_behind_a_post_op(post_ops, factor):
    def spoil(buffers):
        dst = buffers["dst"].read()
        place = tuple(np.argwhere(np.abs(dst) > 0.01)[-1])
        dst[place] *= factor
        places.append(f"dst[{','.join(map(str, place))}]: got ")

    places = []
    result = verdict_after(f"--conv --dtag=axb --stag=axb --attr-post-ops={post_ops} mb3ic16ih60oc24kh3", spoil)
    assert (result.status, result.errors, result.total) == ("FAILED", 1, 3 * 24 * 58 * 58)
    assert result.details.startswith(places[0])


def test_padding_must_be_zero():
    def spoil(buffers):
        buffers["dst"].view()[0, -1, -1, 0] = 1

    result = verdict_after("--conv --stag=aBx8b --dtag=aBx8b ic5iw7oc5kw3", spoil)
    assert (result.status, result.reason) == ("FAILED", "the padding of dst is not zero")


@pytest.mark.parametrize("side", [0, 1])
def test_a_write_beside_a_buffer_fails(side):
    def spoil(buffers):
        ffi, bytes = library().ffi, buffers["src"].bytes
        ffi.cast("char *", ffi.from_buffer(bytes))[len(bytes) if side else -1] = b"\0"

    result = verdict_after("--conv ic5iw7oc5kw3", spoil)
    assert (result.status, result.reason) == ("FAILED", "wrote outside the memory of src")


def test_an_output_of_zeros_is_mistrusted():
    result = result_of("--conv --attr-post-ops=linear:0:0 ic5iw17oc5kw3")
    assert result.status == "MISTRUSTED"
    assert "is zero" in result.reason


def test_fills_repeat_and_no_two_images_are_alike():
    line = "--conv mb9ic16ih128oc1kh1"
    src = generate(plan_of(line))["src"]
    np.testing.assert_array_equal(src, generate(plan_of(line))["src"])
    for axis in range(4):
        assert np.mean(src == np.roll(src, 1, axis)) < 0.01
