"""The page of recorded regions, in Chromium."""

import importlib
import sys
import unittest
from pathlib import Path

from recording import RecordingTest

sys.path.append(str(Path(__file__).resolve().parent.parent / "report"))
chromium = importlib.import_module("browser")


@unittest.skipUnless(chromium.CHROMIUM, "Chromium is not installed")
class Page(RecordingTest):
    def test_a_comparison_and_its_runs(self):
        name = "</script><b>"
        for age, ms in (("old", 1), ("new", 3)):
            self.recorded(f"threads 2 repeat 10 begin {name} spin {ms} end again join")
            (self.folder / "p.wgp").rename(self.folder / age)
        self.warpgauge("report", "old", "new", "-o", "page.html")
        browser = chromium.Browser()
        self.addCleanup(browser.close)
        browser.open(self.folder / "page.html")
        self.assertEqual(browser.texts("h1"), ["Regression"])
        self.assertEqual(browser.texts("td")[:2], [name, "regressed"])
        browser.click("summary", name)
        self.assertIn("cpu_time_ns", browser.texts("td"))
        browser.go("new")
        self.assertEqual(browser.texts("h2"), ["Timeline", "Regions", name])
        self.assertEqual(browser.texts("td")[1], "20")
        self.assertEqual(browser.complaints(), [])
