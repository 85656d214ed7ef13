"""Random problems for every driver, in text that native benchdnn 3.x reads too."""

import math
import random

ELEMENTS = {"tiny": 500, "mid": 400_000, "large": 12_000_000}  # of an elementwise problem
PRODUCTS = {"tiny": 10_000, "mid": 30_000_000, "large": 2_000_000_000}  # of one with weights


def draw(driver, size, rng: random.Random):
    """One line of a batch: forward or backward, f32 or int8."""
    pick = rng.choice
    kind = pick(["forward", "forward", "backward", "int8"])
    spread = rng.uniform(0.5, 2)
    channels = rng.randint(3, 20) if size == "tiny" else pick([24, 32, 64, 96, 100, 128, 256])
    mb = rng.randint(1, 2 if size == "tiny" else 8)
    side = max(3, round(math.sqrt(ELEMENTS[size] * spread / mb / channels)))
    dims, image = f"{mb}x{channels}x{side}x{side}", f"mb{mb}ic{channels}ih{side}"
    tag, dt = pick(["abx", "axb"]), "s8" if kind == "int8" else "f32"
    backward = kind == "backward"
    dir = "--dir=BWD_D" if backward else "--dir=FWD_I" if kind == "int8" else "--dir=FWD_D"

    if driver in ("conv", "deconv", "ip", "matmul"):
        products = PRODUCTS[size] * spread
        types = "--dt=u8:s8:u8" if kind == "int8" else "--dt=f32"
        dir = f"--dir={pick(['BWD_D', 'BWD_WB']) if backward else 'FWD_B'}"
        m, k = (round(products ** (1 / 3) * rng.uniform(0.5, 2)) for _ in "mk")
        n, kernel, oc = max(1, round(products / m / k)), pick([1, 3, 3]), pick([channels, 2 * channels])
        side = max(3, round(math.sqrt(products / mb / channels / oc / kernel**2)))
        window = f"mb{mb}ic{channels}ih{side}oc{oc}kh{kernel}ph{kernel // 2}"
        shape = {"ip": f"{dir} mb{m}ic{k}oc{n}", "matmul": f"{m}x{k}:{k}x{n}"}.get(driver, f"{dir} {window}")
        return f"{types} {shape}"
    if driver == "rnn":
        layers, steps = rng.randint(1, 2), rng.randint(2, 3 if size == "tiny" else 20)
        batch = mb * (8 if size == "large" else 1)
        width = max(2, round(math.sqrt(PRODUCTS[size] * spread / 8 / layers / steps / batch)))
        alg = pick(["VANILLA_LSTM", "VANILLA_GRU", "LBR_GRU"])
        return f"--alg={alg} --prop={'BWD_DW' if backward else 'FWD_I'} l{layers}t{steps}mb{batch}sic{width}"

    other = pick([dims, f"1x{channels}x1x1"])
    flags = f"--flags={'G' if kind == 'int8' and driver == 'bnorm' else ''}CH"
    training = "--dir=BWD_DW" if backward else dir
    activation = "relu" if kind == "int8" else pick(["relu", "tanh", "gelu_erf", "gelu_tanh", "logistic", "mish"])
    types, group = f"--sdt={dt} --ddt={dt}", math.gcd(channels, 4)
    return {
        "bnorm": f"{training} --dt={dt} --tag={'axb' if kind == 'int8' else tag} {flags} {image}",
        "gnorm": f"{training} --dt={dt} --tag={tag} {flags} g{math.gcd(channels, 8)}{image}",
        "lnorm": f"{training} --dt={dt} {flags} {mb}x{side * side}x{channels}",
        "pool": f"{dir} --dt={dt} --tag=axb --alg={pick(['max', 'avg_np'])} {image}kh3sh{pick([1, 2])}ph1",
        "lrn": f"--dir={'BWD_D' if backward else 'FWD_D'} --tag={tag} {image}",
        "resampling": f"{dir} {types} --tag={tag} --alg={pick(['nearest', 'linear'])} {image}oh{side * 3 // 2}",
        "eltwise": f"{dir} --dt={dt} --tag={tag} --alg={activation} --alpha=0 --beta=0 {dims}",
        "softmax": f"{dir} {types} --axis=2 {mb}x{side * side}x{channels}",
        "binary": f"--sdt={dt}:{dt} --ddt={dt} --stag={tag}:{tag} --alg={pick(['add', 'mul', 'max'])} {dims}:{other}",
        "prelu": f"--dir={'BWD_DW' if backward else 'FWD_D'} --sdt={dt}:{dt} --stag={tag}:{tag} {dims}:{other}",
        "reduction": f"--sdt={dt} --stag={tag} --alg={pick(['sum', 'max', 'mean'])} {dims}:{mb}x{channels}x1x1",
        "reorder": f"--sdt=f32 --ddt={dt} --stag={tag} --dtag={pick(['abx', 'axb', 'aBx16b'])} {dims}",
        "concat": f"{types} --stag={tag} --axis=1 {dims}:{dims}",
        "sum": f"--sdt={dt}:{dt} --ddt={dt} --stag={tag} {dims}",
        "shuffle": f"--dir={'BWD_D' if backward else 'FWD_D'} --dt={dt} --tag={tag} --group={group} {dims}",
        "zeropad": f"--dt={dt} --tag=aBx16b {mb}x{channels + 1}x{side}x{side}",
    }[driver]


DRIVERS = (
    *("conv", "deconv", "ip", "matmul", "rnn", "bnorm", "gnorm", "lnorm", "pool", "lrn", "resampling", "eltwise"),
    *("softmax", "binary", "prelu", "reduction", "reorder", "concat", "sum", "shuffle", "zeropad"),
)
