"""The page of a diagnosis, in a browser."""

import importlib
import sys
import unittest
from pathlib import Path

from diagnosing import DiagnosisTest, conflicted, launch

sys.path.append(str(Path(__file__).parents[1] / "report"))
chromium = importlib.import_module("browser")

NAME = "blur<b></script>"


@unittest.skipUnless(chromium.CHROMIUM, "Chromium is not installed")
class Page(DiagnosisTest):
    def test_errors_causes_and_curves(self):
        self.learn(of=lambda blocks: launch(blocks, NAME))
        bad = self.profile("bad", conflicted(3000, kernel=NAME), launch(5, "extra"))
        self.warpgauge("diagnose", "model", "--good", "good", "--bad", bad, "--report", "page.html")
        browser = chromium.Browser()
        self.addCleanup(browser.close)
        browser.open(self.folder / "page.html")
        text = "document.querySelector('main').innerText"
        self.assertIn("The area is 1.000", browser.evaluate(text))
        self.assertIn(NAME, browser.evaluate(text))
        browser.click("main a")
        browser.settle()
        self.assertIn("Shared-memory bank conflicts", browser.evaluate(text))
        good, regressed = browser.each(".bins", "e.getBoundingClientRect().toJSON()")
        self.assertLess(good["right"], regressed["left"])
        self.assertEqual(browser.complaints(), [])
