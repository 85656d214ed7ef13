"""The deconvolution driver."""

from dataclasses import dataclass

from benchdnn_py.core.errors import Skip
from benchdnn_py.core.plan import Plan
from benchdnn_py.drivers.convolving import Convolving, algorithm
from benchdnn_py.syntax.windows import DECONVOLUTION


@dataclass(frozen=True, kw_only=True)
class Deconv(Convolving):
    """Deconvolution, also called transposed convolution, in 1 to 3 dimensions with groups and dilation."""

    driver = "deconv"
    descriptor = DECONVOLUTION
    is_transposed = True
    examples = (
        "mb2ic16ih5oc24kh4sh2ph1",
        "--dir=FWD_I --dt=u8:s8:u8 --attr-scales=wei:per_oc --attr-post-ops=sum+relu ic16iw9oc20kw3sw2",
        "--dir=FWD_D --attr-post-ops=tanh+add:f32:per_oc g8ic8id3oc8kd2sd2",
        "--dir=BWD_D g2ic12ih6oc20kh3sh2dh1",
        "--dir=BWD_WB ic5ih5iw4oc17kh3kw2sh2ph1pw0",
    )

    alg: str = algorithm("deconvolution", "direct", "wino", "auto")

    def plan(self) -> Plan:
        if self.attr.depthwise_index >= 0:
            raise Skip("a depthwise convolution can be fused only into a convolution")
        # The library has no automatic choice here, and benchdnn takes the direct algorithm for it.
        return self.sliding_plan("deconvolution", "direct" if self.alg == "auto" else self.alg)
