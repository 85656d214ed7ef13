"""End-to-end latency of ONNX models beside onnxruntime, how far their outputs differ, and what dispatch costs.

    python benchmarks/models.py --export DIR      # needs torch, timm and transformers
    python benchmarks/models.py DIR/*.onnx

Each engine runs in processes of its own, in turns, so that neither meets the other's spinning threads.
"""

import argparse
import os
import shutil
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchdnn_py.model import onnx_file
from benchdnn_py.model.network import Network
from benchdnn_py.model.samples import sample_inputs

THREADS = len(os.sched_getaffinity(0))
TOKENS = 128  # for every dynamic dimension but the batch


def median_ms(call, seconds):
    call()
    samples, deadline = [], time.perf_counter() + seconds
    while len(samples) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        samples.append(time.perf_counter() - start)
    return 1e3 * statistics.median(samples)


def ours(path, inputs, seconds):
    network = Network(path)
    latency = median_ms(lambda: network.run(inputs), seconds)
    # The same calls on a null primitive, from which the library returns at once.
    calls = [layer.execution.bind_idle() for layer in network.compiled(inputs).program.layers if layer.execution]
    return latency, list(network.run(inputs).values()), median_ms(lambda: [call() for call in calls], 0.05)


def theirs(path, inputs, seconds):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return median_ms(lambda: session.run(None, inputs), seconds), session.run(None, inputs)


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def compare(path, batch, rounds, seconds):
    dynamic = {size for dims, _ in onnx_file.read(path).inputs.values() for size in dims[1:] if isinstance(size, str)}
    inputs = sample_inputs(Network(path).graph(batch, **dict.fromkeys(dynamic, TOKENS)))
    turns = [[in_new_process(side, path, inputs, seconds) for side in (ours, theirs)] for _ in range(rounds)]
    our_ms, their_ms = (statistics.median(turn[side][0] for turn in turns) for side in (0, 1))
    (_, found, dispatch_ms), (_, expected) = turns[0]
    difference = max(np.abs(a - b).max() / np.abs(b).max() for a, b in zip(found, expected, strict=True))
    cells = f"{our_ms:.1f} | {their_ms:.1f} | {their_ms / our_ms:.2f} | {dispatch_ms / our_ms:.2%} | {difference:.0e}"
    print(f"| {path.stem} | {batch} | {cells} |", flush=True)


def export(folder):
    import timm
    import torch
    from huggingface_hub import hf_hub_download
    from transformers import AutoModelForImageClassification as Classifier

    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), folder / "minilm.onnx")
    models = {
        "resnet50": Classifier.from_pretrained("microsoft/resnet-50"),
        "mobilenetv2": timm.create_model("mobilenetv2_100.ra_in1k", pretrained=True),
        "vit": Classifier.from_pretrained("google/vit-base-patch16-224", attn_implementation="eager"),
    }
    names = {"input_names": ["x"], "output_names": ["y"], "dynamic_axes": {"x": {0: "batch"}, "y": {0: "batch"}}}
    for name, model in models.items():
        images = (torch.randn(2, 3, 224, 224),)
        torch.onnx.export(model.eval(), images, folder / f"{name}.onnx", dynamo=False, opset_version=17, **names)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--export", type=Path, metavar="DIR", help="first write four models from Hugging Face there")
    parser.add_argument("--batch", type=int, nargs="+", default=[1, 16])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1, help="of timing in each round")
    arguments = parser.parse_args()
    if arguments.export:
        export(arguments.export)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print(
        "| Model | Batch | Ours, ms | onnxruntime, ms | Speed-up | Dispatch | Difference |", "|---" * 7 + "|", sep="\n"
    )
    for path in arguments.models:
        for batch in arguments.batch:
            compare(path, batch, arguments.rounds, arguments.seconds)


if __name__ == "__main__":
    main()
