import csv
import io
from pathlib import Path

import pandas as pd
import pytest
from made_up import AWKWARD_NAME, problem, row, write

import benchdnn_py
from benchdnn_py import UsageError
from benchdnn_py.report.schema import COLUMNS, FORMAT_VERSION


@pytest.fixture
def clean(tmp_path):
    rows = [row(0, 1.25, name=AWKWARD_NAME, noisy=True), row(1, None, status="SKIPPED", reason="-a\nb", name="007")]
    return write(tmp_path / "clean.csv", [*rows, row(2, [2e-5, 3e-5, 4e-5], name="NA", noisy=False)])


def resaved(text, separator, cell=lambda name, value: value, **style):
    header, *rows = csv.reader(io.StringIO(text))
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator, **style).writerows([header, *[list(map(cell, header, r)) for r in rows]])
    return saved.getvalue()


def continental(name, value):
    return {float: value.replace(".", ",").upper(), bool: value.upper()}.get(COLUMNS[name], value)


SAVED_FORMS = {
    "bom": lambda text: "\ufeff" + text,
    "semicolons": lambda text: resaved(text, ";"),
    "decimal commas": lambda text: resaved(text, ";", continental),
    "tabs": lambda text: resaved(text, "\t"),
    "all quoted": lambda text: resaved(text, ",", quoting=csv.QUOTE_ALL),
    "blank rows": lambda text: text.replace("\n1,", "\n\n,,,\n1,") + ",,\n\n",
    "title": lambda text: "Nightly run;;\n\n" + resaved(text, ";"),
    "capitals": lambda text: text.replace("median_ms", "Median_MS").replace("SKIPPED", "Skipped"),
    "through pandas": lambda text: pd.read_csv(
        io.StringIO(text), dtype={"name": str}, keep_default_na=False, na_values=[""]
    ).to_csv(),
    "joined by cat": lambda text: text.replace("\n1,2,", "\n" + text.split("\n")[0] + "\n1,2,"),
}


def test_text_and_numbers_come_back_unchanged(clean):
    results = benchdnn_py.load(clean)
    assert list(results["name"]) == [AWKWARD_NAME, "007", "NA"]
    assert results["reason"][1] == "-a\nb"
    assert list(results["median_ms"].dropna()) == [1.25, 3e-5]
    assert list(results["noisy"].dropna()) == [True, False]
    assert results["timestamp"][0] == pd.Timestamp("2025-01-01", tz="UTC")


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_resaved_file_loads_the_same(clean, form):
    expected = benchdnn_py.load(clean)
    clean.write_bytes(SAVED_FORMS[form](clean.read_text()).encode())
    pd.testing.assert_frame_equal(benchdnn_py.load(clean), expected)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace(",1.25,", ',"1,250",'), r"clean.csv:2: median_ms '1,250' is not a number"),
        (lambda text: resaved(text, ";", continental).replace(";1,25;", ";1.250;"), "decimal comma"),
        (lambda text: text.replace(",100,", ",1.000,"), "samples '1.000' is not a whole number"),
        (
            lambda text: text.replace("\n1,2,", "\n99,2,"),
            "clean.csv:5: format_version '99' is not a format that this release reads",
        ),
        (lambda text: text.replace("2025-01-01T", "01/02/2025 "), "not an ISO 8601 time"),
        (lambda text: text.replace("SKIPPED", "OK"), "'OK' is not a status"),
        (lambda text: text.replace("problem", "shape", 1), "expected one column problem"),
        (lambda text: text[:-40], "clean.csv:5: .* cut short"),
        (lambda text: text.split("\n")[0], "no results under the header"),
        (lambda text: "", "not a results file"),
    ],
)
def test_damage_is_named(clean, damage, message):
    clean.write_bytes(damage(clean.read_text()).encode())
    with pytest.raises(UsageError, match=message):
        benchdnn_py.load(clean)


def test_another_encoding_is_named(clean):
    clean.write_text(clean.read_text(), "utf-16")
    with pytest.raises(UsageError, match="save it as"):
        benchdnn_py.load(clean)


def test_a_bad_file_does_not_sink_its_folder(clean):
    (clean.parent / "bad.csv").write_text("a,b\n1,2\n")
    with pytest.warns(UserWarning, match="bad.csv"):
        assert len(benchdnn_py.load(clean.parent)) == 3


def test_options_and_sizes_are_columns_where_the_problem_parses(tmp_path):
    texts = ["conv --dt=u8:s8:u8 --attr-post-ops=relu mb4ic3ih9oc8kh3", "gone --x=1 5", "conv --gone=1 5", problem(6)]
    rows = [row(problem=text, settings="cold-cache=all skip-impl=ref threads=2") for text in texts]
    results = benchdnn_py.load(write(tmp_path / "run.csv", rows))
    assert results.loc[0, ["dt", "attr_post_ops", "mb", "oh"]].tolist() == ["u8:s8:u8", "relu", 4, 7]
    assert results.loc[3, ["dt", "ic", "cold_cache", "dispatch"]].tolist() == ["f32:f32:f32", 7, "all", "skip-impl=ref"]
    assert results["ic"].isna().tolist() == [False, True, True, False]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_real_run_in_each_format_version_still_loads(version):
    results = benchdnn_py.load(Path(__file__).with_name(f"format_{version}.csv"))
    assert set(results["format_version"]) == {version}
    assert list(results["dt"].unique()) == ["f32:f32:f32", "u8:s8:u8"]
    assert (results["ci_low_ms"] <= results["median_ms"]).all()
    compared = benchdnn_py.compare(results, by="threads")
    assert len(compared) == len(results) / 2
    assert (compared["rounds"] >= 6).all()
