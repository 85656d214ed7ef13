import os
import sys
from contextlib import suppress

# `python -m` looks in the working directory first, where a user's copy.so or csv.py would hide a module of Python's.
# A checkout stays first, or the workers could find another copy of this package.
with suppress(FileNotFoundError):  # the directory has been deleted
    if sys.path[0] == os.getcwd() != os.path.dirname(os.path.dirname(__file__)):
        sys.path.append(sys.path.pop(0))

from benchdnn_py.cli import main

main()
