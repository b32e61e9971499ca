"""The site in headless Chromium, used with a real pointer and keys."""

import functools
import http.server
import json
import sys
import threading
import unittest
from pathlib import Path
from urllib.parse import parse_qs

from histories import MARKUP, SiteTest, case, named, run, series, value

sys.path.append(str(Path(__file__).parents[1] / "report"))
from browser import CHROMIUM, Browser

CANVAS = ".history canvas"
COMMITS = 40


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def library(fast, slow):
    """On the A100, transpose(n=2) doubles at commit 20. Scan fails from commit 38."""
    runs = []
    for i in range(COMMITS):
        for gpu in ("a100", "t4"):
            is_slow = gpu == "a100" and i >= 20
            energy = {"energy_j": value(0.002, "J")}
            cases = [
                case("transpose", 1000, {"n": "1"}, energy),
                case("transpose", 5000 * (1 + is_slow), {"n": "2"}, profile=(fast, slow)[is_slow]),
                case("saxpy", 700),
                case("scan", status="failed", reason="no memory") if i >= 38 else case("scan", 9),
            ]
            place = {"shelf": "releases", "label": "v1.0"} if i == 10 else None
            runs.append(run(i, *cases, gpu=gpu, place=place, model_version=str(i // 30)))
    return runs


@unittest.skipUnless(CHROMIUM, "there is no Chromium; install it, or name it in CHROMIUM")
class Pages(SiteTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, runs, *options, **how):
        self.fill(runs)
        self.publish("-o", "site", *options)
        self.home = (self.folder / "site").resolve().as_uri()
        self.browser.open(self.folder / "site/index.html", **how)

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual([u for u in self.browser.requests() if not u.startswith(self.home)], [])

    def follow(self, selector, text=""):
        self.browser.click(selector, text)
        self.eventually(lambda: not self.browser.texts("[aria-busy]"))
        self.browser.settle()

    def leave_by(self, text):
        self.assertEqual(self.browser.complaints(), [])
        links = self.browser.each("main a", f"e.text === {text!r} && e.href")
        self.browser.load(next(filter(None, links)))

    def test_the_report_of_benchmark_results(self):
        for name, time in (("old.json", 1), ("new.json", 2)):
            results = [
                {"command": MARKUP, "times": [time]},
                {"command": "same", "times": [0.003]},
                {"command": "dies", "times": [1], "exit_codes": [time - 1]},
            ]
            (self.folder / name).write_text(json.dumps({"results": results}))
        self.refused(["report", "old.json", "--trace", "trace.json"], "no launches")
        self.warpgauge("report", "old.json", "new.json", "-o", "page.html")
        self.home = (self.folder / "page.html").resolve().as_uri()
        self.browser.open(self.folder / "page.html")
        self.assertEqual(self.browser.texts("h1"), ["Regression"])
        cells = self.browser.each("tbody tr", "[...e.cells].map((cell) => cell.textContent)")
        self.assertEqual(cells[0][:2], ["diesfailed: exit status 1", "broken"])
        self.assertEqual(cells[1][:6], [MARKUP, "regressed", "Time", "1.00 s", "2.00 s", "+100%"])
        self.follow("#tabs a", "New cases")
        self.assertEqual(self.browser.texts("h2")[:2], ["Failures", "Results"])
        self.assertIn("3.00 ms", self.browser.texts("td"))

    def choices(self):
        return parse_qs(self.browser.evaluate("location.hash").split("/")[2])

    def place_of(self, commit):
        """While all commits are in view. The plot has margins of 58 and 4 pixels."""
        box = self.browser.box(CANVAS)
        return box["x"] + 58 + (box["width"] - 62) * (commit + 0.5) / COMMITS, box["y"] + 200

    def test_from_the_grid_to_a_commit(self):
        self.show(library(*self.conflicts()))
        browser = self.browser
        self.assertEqual(browser.texts(".benchmark h3"), ["saxpy", "scan", "transpose"])
        self.assertEqual(browser.texts(".benchmark .badge"), ["fails", "+100%"])
        browser.click(".switcher button", "Regressed")
        browser.click("input")
        browser.press("t", "r")
        self.assertEqual(browser.texts(".benchmark h3"), ["transpose"])
        self.follow(".benchmark")
        self.assertEqual(len(browser.texts(".legend li")), 4)
        browser.click(".chooser [title='2']")
        self.assertEqual(browser.texts(".legend li"), ["a100", "t4"])
        browser.drag(self.place_of(10), self.place_of(10))
        self.assertEqual(browser.texts(".results strong"), ["5.00 µs"] * 2)
        self.assertIn("v1.0", browser.texts(".range .badge"))
        browser.drag(self.place_of(30), self.place_of(30))
        self.assertIn("another version of Warpgauge's model", browser.texts(".results")[0])
        browser.press("ArrowLeft")
        self.assertEqual(browser.texts(".results strong"), ["10.0 µs", "5.00 µs"])
        self.assertEqual(self.choices()["at"], [named(29)[:12]])
        browser.click(".chooser button", "energy")
        browser.click(".chooser [title='1']")
        self.assertEqual(browser.texts(".results strong"), ["2.00 mJ"] * 2)

    def test_zoom_is_drawn_and_kept_in_the_address(self):
        self.show(library(*self.conflicts()))
        browser = self.browser
        self.follow(".benchmark", "transpose")
        whole = browser.each(CANVAS, "e.toDataURL()")[0]
        browser.drag(self.place_of(15), self.place_of(24))
        self.assertEqual(browser.texts("output"), ["10 of 40 commits"])
        self.assertNotEqual(browser.each(CANVAS, "e.toDataURL()")[0], whole)
        browser.click(".chooser button", "t4")
        choices = self.choices()
        self.assertEqual(choices["from"] + choices["to"], [named(15)[:12], named(24)[:12]])
        address = browser.evaluate("location.hash")
        browser.go("#changes")
        browser.go(address)
        self.eventually(lambda: browser.texts("output") == ["10 of 40 commits"])
        self.assertEqual(browser.texts(".chooser [aria-pressed=true]"), ["time", "t4", "1", "2"])
        browser.click("footer button", "All")
        self.assertEqual(browser.texts("output"), ["40 commits"])

    def test_a_step_leads_to_its_history_and_its_report(self):
        self.show(library(*self.conflicts()), width=380, theme="dark")
        browser = self.browser
        self.follow("#tabs a", "Changes")
        subjects = [f"{named(i)[:8]} Commit {i}" for i in (38, 20)]
        self.assertEqual(browser.texts(".range h2"), subjects)
        self.assertEqual(browser.texts(".reason"), ["no memory"] * 2)
        self.assertIn("bank conflicts 0 → 992", browser.texts(".causes li")[0])
        browser.go(f"#changes/{named(19)}/{named(20)}")
        self.assertEqual(browser.texts(".range h2"), subjects[1:])
        self.follow(".change a", "transpose")
        self.assertEqual(browser.texts(".results strong"), ["10.0 µs"])
        self.assertEqual(browser.evaluate("document.documentElement.scrollWidth"), 380)
        self.leave_by("Report")
        self.assertIn("+100%", browser.texts("main")[0])

    def test_names_stay_text(self):
        (self.folder / "pull.html").write_text("<link rel=icon href=data:,><h1>Checked</h1>")
        pull = {"shelf": "pulls", "label": MARKUP, "page": "pull.html"}
        runs = [
            run(i, *cases, commit_subject=MARKUP, gpu=MARKUP, release=MARKUP)
            for i, cases in enumerate(
                [
                    [case(MARKUP, 100, {MARKUP: MARKUP}), case(MARKUP, 1, {MARKUP: "b"})],
                    [case(MARKUP, 200, {MARKUP: MARKUP}), case(MARKUP, 1, {MARKUP: "b"})],
                ]
            )
        ]
        self.show([*runs, run(5, place=pull, verdict="regression")], "--name", MARKUP)
        browser = self.browser
        self.assertEqual(browser.texts("h1, .benchmark h3"), [MARKUP] * 2)
        self.follow("#tabs a", "Changes")
        self.assertEqual(browser.texts(".range h2"), [f"{named(1)[:8]} {MARKUP}"])
        self.follow(".change a")
        self.assertEqual(
            browser.texts("h1, .chooser dt, .chooser [aria-pressed=true]"), [MARKUP] * 3
        )
        self.assertEqual(browser.texts("img"), [])
        self.follow("#tabs a", "Reports")
        self.assertEqual(browser.texts("td a, td .badge"), [MARKUP, "regression"])
        browser.load(browser.each("td a", "e.href")[0])
        self.assertEqual(browser.texts("h1"), ["Checked"])

    def test_a_server_will_do_and_a_stale_page_says_so(self):
        self.show(series([100, 150]))
        handler = functools.partial(QuietHandler, directory=self.folder)
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.home = f"http://127.0.0.1:{server.server_port}/site/"
        self.browser.load(self.home + "index.html")
        self.eventually(lambda: self.browser.texts(".benchmark"))
        self.browser.call("Network.setCacheDisabled", cacheDisabled=True)
        self.follow(".benchmark")
        self.assertEqual(self.browser.texts("output"), ["2 commits"])
        self.fill([run(2, case("saxpy", 150))])
        self.publish("-o", "site")
        self.browser.go("#")
        self.follow(".benchmark")
        self.assertIn("published again", self.browser.texts(".note")[0])


if __name__ == "__main__":
    unittest.main()
