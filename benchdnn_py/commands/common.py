"""What the commands that read results share."""

import argparse
import sys


def parser_for(command: str, description: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(prog=f"python -m benchdnn_py {command}", description=description)


def percent(text: str) -> float:
    return float(text.removesuffix("%"))


def warn(message: str) -> None:
    print(f"benchdnn_py: {message}", file=sys.stderr)


def skipped(fault: str) -> None:
    warn(f"skipped {fault}")
