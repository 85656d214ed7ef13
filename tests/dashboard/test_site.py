"""The site as a visitor sees it, in headless Chromium."""

import shlex
import shutil

import pytest
from made_up import AWKWARD_NAME, problem, row, write
from support import jobs

from benchdnn_py import UsageError
from benchdnn_py.commands.dashboard import main

HOSTILE = "</script><img src=x onerror=window.ran=1>"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    runs, site = tmp_path_factory.mktemp("runs"), tmp_path_factory.mktemp("site")
    for day in range(12):
        rows = [
            row(0, 1.5 if day >= 7 else 1, impl="gemm:jit" if day >= 7 else "jit:avx2", name=AWKWARD_NAME),
            row(1, None, status="FAILED", reason=HOSTILE) if day >= 9 else row(1),
            row(2, 1 if day >= 4 else 2),
            row(3, 2 if day == 11 else 1),
            row(4, None, status="SKIPPED") if day >= 10 else row(4),
            row(0, 9, host="two"),
            *(row(number, number) for number in range(5, 120)),
        ]
        write(runs / f"{day}.csv", rows, day)
    (runs / "<b>.csv").write_text("something else")
    assert main([str(runs), f"--output={site}", f"--title={HOSTILE}"]) == 0
    return site


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, site):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, faults, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((site / "index.html").as_uri())
        page.wait_for_selector("#chart svg")
        yield page
        assert not faults
        assert all(url.startswith(site.as_uri()) for url in requests)


def column(page, number):
    return page.locator(f"tbody td:nth-child({number})").all_inner_texts()


def open_problem(page, number):
    page.click(f"tbody a:text-is('{problem(number)}')")
    page.wait_for_selector(f"h2:text-is('{problem(number)}')")


def test_it_opens_on_what_went_wrong_and_since_when(page):
    assert column(page, 1) == ["Failing", "Now skipped", "Slower", "Slower in one run"]
    assert column(page, 3) == ["build9", "build10", "build7", "build11"]
    assert column(page, 4) == ["", "", "+50.0%", "+100.0%"]
    assert page.locator("#chart .failing").count() == 3


def test_a_history_shows_its_band_steps_and_kernels_and_can_be_linked_to(page):
    open_problem(page, 0)
    page.reload()
    page.wait_for_selector("#chart svg")
    assert [page.locator(f"#chart {mark}").count() for mark in (".band", "circle", "line.slower")] == [1, 12, 1]
    assert "jit:avx2 → gemm:jit" in page.inner_text("#events")
    page.locator("#chart circle").first.hover(force=True)
    assert page.inner_text("#reading").startswith("build0, 2025-01-01 00:00 · 1 ms (997 µs to 1.003 ms)")


def test_the_copied_line_runs_the_problem(page):
    page.click("#copy")
    page.wait_for_selector("#copy:text('Copied')")
    words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert words[:3] == ["python", "-m", "benchdnn_py"]
    words.remove("--lib=a.so")
    (job,) = jobs(" ".join(words[3:]))
    assert (job.problem.key, job.settings.mode, job.target.threads) == (problem(1), "P", 2)


def test_search_sort_and_paging(page):
    page.click("[data-filter=all]")
    assert len(column(page, 1)) == 100
    page.click("#more")
    assert len(column(page, 1)) == 121
    for _ in "up", "down":
        page.click("th button:text('Median')")
    assert column(page, 5)[:2] == ["119 ms", "118 ms"]
    open_problem(page, 119)  # its history is in another file
    page.fill("#search", "IC1ih")
    assert column(page, 5) == ["9 ms", "1.5 ms"]
    page.select_option("#context", label="two")
    assert column(page, 5) == ["9 ms"]


def test_users_text_stays_text(page):
    assert page.inner_text("h1") == HOSTILE
    assert HOSTILE in page.inner_text("#news")
    open_problem(page, 0)
    assert AWKWARD_NAME in page.inner_text("#where")
    assert "<b>.csv: not a results file" in page.text_content("#skipped")
    assert page.evaluate("window.ran") is None


def test_it_overwrites_only_a_dashboard(tmp_path):
    arguments = [str(write(tmp_path / "run.csv", [row()])), f"--output={tmp_path}"]
    assert main(arguments) == main(arguments) == 0
    (tmp_path / "index.html").write_text("my home page")
    with pytest.raises(UsageError, match="would be overwritten"):
        main(arguments)
    assert (tmp_path / "index.html").read_text() == "my home page"
