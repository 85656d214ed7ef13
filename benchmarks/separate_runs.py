"""How often `compare OLD NEW` raises an alarm between plain runs of one library.

python benchmarks/separate_runs.py
"""

from itertools import permutations

import pandas as pd

import benchdnn_py

PROBLEMS = """
--conv --mb=1 ic32ih28oc64kh3ph1 ic512ih7oc128kh1 g144ic144ih28oc144kh3ph1 ic16ih112oc32kh1 --matmul 64x512:512x512
1x1024:1024x4096 8x64x64:8x64x64 512x1024:1024x1024 --ip mb8ic256oc256 --softmax 256x1000 --eltwise --alg=relu
64x4096 32x64x56x56 --lnorm 256x1024 --bnorm mb4ic64ih28 --reorder --stag=abx --dtag=axb 1x64x56x56 --pool
mb4ic32ih56kh2sh2 --binary 64x1024:64x1024 --sum 256x1024 --reduction 128x2048:128x1 --concat 8x64x28x28:8x32x28x28
"""

runs = [benchdnn_py.run(PROBLEMS, mode="P", max_ms_per_prb=60) for _ in range(14)]
pairs = [benchdnn_py.compare(old, new) for old, new in permutations(runs, 2)]
alarms = sum((pair["verdict"] == "slower").any() for pair in pairs)
held = pd.concat(pairs).eval("ratio_low <= 1 <= ratio_high").mean()
print(f"alarms in {alarms} of {len(pairs)} pairs of runs; {held:.0%} of the intervals hold 1")
