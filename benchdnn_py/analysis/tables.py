"""A comparison as text for a terminal, or Markdown for a pull request."""

import math
import re
from typing import Any

import pandas as pd
from rich.console import Console
from rich.table import Table
from rich.text import Text

from benchdnn_py.analysis.compare import REGRESSIONS, UNDECIDED, geometric_means

_WORDS = {"noisy": "too noisy to tell", "unmeasured": "no longer timed", "not run": "ran in neither"}
_COLOURS = {**dict.fromkeys(REGRESSIONS, "red"), **dict.fromkeys(UNDECIDED, "yellow"), "faster": "green"}
_ORDER = [*REGRESSIONS, "faster", "fixed", *UNDECIDED, "added", "unchanged", "passed", "not run"]
_ALWAYS_SHOWN = [*REGRESSIONS, "faster", "fixed"]
_NUMERIC = ("old ms", "new ms", "ratio", "95% interval")
_MARKDOWN_BYTES = 60_000  # GitHub takes 65,536 characters in a comment


def print_text(table: pd.DataFrame) -> None:
    console = Console(width=1_000_000, markup=False, highlight=False, emoji=False)
    cells = _cells(table)
    shown = Table(box=None, pad_edge=False)
    for name in cells:
        shown.add_column(name, justify="right" if name in _NUMERIC else "left")
    for verdict, row in zip(table["verdict"], cells.itertuples(index=False), strict=True):
        shown.add_row(*(Text(_printable(cell), _COLOURS.get(verdict, "")) for cell in row))
    with console.capture() as captured:
        console.print(shown)
    lines = [line.rstrip() for line in captured.get().splitlines()]
    print(*lines, "", *map(_printable, _summary(table)), sep="\n")


def markdown(table: pd.DataFrame) -> str:
    """The summary, then what changed, worst first. The rest is folded away, and left out where there is no room."""
    table = table.assign(rank=table["verdict"].map(_ORDER.index), fall=-table["ratio"]).sort_values(["rank", "fall"])
    cells = _cells(table)
    head = ["| " + " | ".join(cells) + " |", "|" + "".join("--:|" if name in _NUMERIC else "---|" for name in cells)]
    rows = pd.Series(["| " + " | ".join(map(_escaped, row)) + " |" for row in cells.to_numpy()], table.index)
    fits = rows.str.len().add(1).cumsum() <= _MARKDOWN_BYTES
    is_news = table["verdict"].isin(_ALWAYS_SHOWN) | table["kernel_changed"]
    lines = [f"- {_escaped(line)}" for line in _summary(table)]
    if len(news := rows[fits & is_news]):
        lines += ["", *head, *news]
    if len(rest := rows[fits & ~is_news]):
        lines += ["", f"<details><summary>{len(rest)} more</summary>", "", *head, *rest, "", "</details>"]
    if not fits.all():
        lines += ["", f"{(~fits).sum()} rows are left out for length; `--format=csv` has them all."]
    return "\n".join(lines)


def _summary(table: pd.DataFrame) -> list[str]:
    baseline, means, lines = table["baseline"].iloc[0], geometric_means(table), []
    for variant, rows in table.groupby("variant", sort=False):
        counts = rows["verdict"].value_counts()
        parts = [f"{counts[verdict]} {_WORDS.get(verdict, verdict)}" for verdict in _ORDER if verdict in counts]
        parts += [f"{changes} on another kernel"] if (changes := rows["kernel_changed"].sum()) else []
        mean = f"; geometric mean of time ratios {means[variant]:.3f}" if variant in means else ""
        lines.append(f"{variant} against {baseline}: {', '.join(parts)}{mean}")
    winners = table[table["ratio"].notna()].drop_duplicates(["problem", "layer", "setup"])["winner"]
    if len(winners):
        wins = [f"{name} on {count}" for name, count in winners[winners != ""].value_counts().items()]
        ties = [f"none on {count}"] if (count := (winners == "").sum()) else []
        lines.append(f"winner: {', '.join(wins + ties)} of {len(winners)} timed")
    return lines


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    has_variants = table["variant"].nunique() > 1
    cells = pd.DataFrame(
        {
            "problem": " ".join(filter(None, (row.problem, row.layer, row.setup))),
            "name": row.name,
            "variant": row.variant if has_variants else "",
            "old ms": _number(row.old_ms, ".4g"),
            "new ms": _number(row.new_ms, ".4g"),
            "ratio": _number(row.ratio, ".3f"),
            "95% interval": "" if math.isnan(row.ratio) else f"{row.ratio_low:.3f} to {row.ratio_high:.3f}",
            "verdict": _WORDS.get(row.verdict, row.verdict),
            "winner": row.winner if has_variants else "",
            "note": _note(row),
        }
        for row in table.itertuples()
    )
    return cells.loc[:, (cells != "").any()]


def _number(value: float, form: str) -> str:
    return "" if math.isnan(value) else format(value, form)


def _note(row: Any) -> str:
    if row.verdict in ("failed", "missing"):
        return ": ".join(filter(None, (row.new_status, row.reason)))
    return f"kernel {row.old_impl} -> {row.new_impl}" if row.kernel_changed else ""


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def _escaped(text: str) -> str:
    """Backslashes stop markup. GitHub finds mentions, references and emoji afterwards; a comment splits those."""
    plain = re.sub(r"[\\`*_\[\]<>|&~$!]", r"\\\g<0>", _printable(text))
    return re.sub(r"[@#]|:(?=//)|(?<!\w):(?=[\w\\+-]+:)|(?<=www)\.", r"\g<0><!-- -->", plain)
