"""The page in headless Chromium, used with a real pointer and keys."""

import csv
import shutil
import sqlite3
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

from browser import CHROMIUM, Browser
from harness import PROGRAMS, CommandTest, launches

# On one stream from 0 to 1000 us. In order of time: beta, alpha, gamma; of launches: gamma first.
TABLE = """kernel,grid,block,start_us,time_us
alpha,4,128,0,200
beta,8,128,200,700
gamma,2,64,900,50
gamma,2,64,950,50
"""
MARKUP = "=</script><!--<img src=x onerror=alert(1)>&amp;\"'"
SOURCE = Path(__file__).parents[2] / "examples/transpose.cu"
CANVAS = ".timeline canvas"

# For each element with text, the contrast ratio that WCAG 2 defines.
CONTRASTS = """[...document.querySelectorAll("body :not(script, title)")]
    .filter((e) => [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim()))
    .map((e) => {
        const luminance = (color) => color.match(/[\\d.]+/g).slice(0, 3).map((v) => v / 255)
            .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4))
            .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
        let behind = e;
        const paper = () => getComputedStyle(behind).backgroundColor;
        while (paper() === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
        const ink = getComputedStyle(e)[e instanceof SVGElement ? "fill" : "color"];
        const ratio = luminance(ink) / luminance(paper());
        return [Math.max(ratio, 1 / ratio), e.textContent];
    })"""


def within(title, selector):
    return f'[aria-label="{title}"] {selector}'


@unittest.skipUnless(CHROMIUM, "there is no Chromium; install it, or name it in CHROMIUM")
class Page(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)
        cls.simulated = tempfile.TemporaryDirectory()
        cls.addClassCleanup(cls.simulated.cleanup)

    def transpose(self, version):
        kept = Path(self.simulated.name, f"{version}.wgp")
        if not kept.exists():
            self.warpgauge(
                "run", "--cache", "cold", "-o", kept, "--", PROGRAMS / f"transpose_{version}"
            )
        return Path(shutil.copy(kept, self.folder)).name

    def imported(self, table=TABLE, name="p.wgp", options=()):
        (self.folder / "p.csv").write_text(table)
        self.warpgauge("import", "p.csv", "-o", name, *options)
        return name

    def change(self, profile, *statements, values=()):
        with closing(sqlite3.connect(self.folder / profile)) as database, database:
            for statement in statements:
                database.execute(statement, values)

    def open(self, *profiles, **how):
        self.warpgauge("report", *profiles, "-o", "page.html")
        self.browser.open(self.folder / "page.html", **how)
        return self.browser

    def tearDown(self):
        self.assert_sound()

    def assert_sound(self):
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual(self.browser.requests(), [(self.folder / "page.html").resolve().as_uri()])
        self.assertNotRegex(self.text(), r"\b(NaN|undefined|null|Infinity|false)\b|\[object")

    def text(self):
        return self.browser.evaluate("document.querySelector('main').innerText")

    def kernel_names(self):
        return self.browser.texts(within("Kernels", "tbody a"))

    def in_view(self):
        return self.browser.texts(".timeline output")[0]

    def on_timeline(self, share):
        """A point of its first row. The rows' labels take about the first twentieth."""
        box = self.browser.box(CANVAS)
        return box["x"] + box["width"] * share, box["y"] + 38

    def test_sorting_and_filtering(self):
        more = "".join(f"k{number},1,32,{1000 + number},1\n" for number in range(30))
        page = self.open(self.imported(TABLE + more))
        self.assertEqual(self.kernel_names()[:3], ["beta", "alpha", "gamma"])
        page.click("th button", "Launches")
        self.assertEqual(self.kernel_names()[0], "gamma")
        page.click("th button", "Kernel")
        self.assertEqual(self.kernel_names()[:6], ["alpha", "beta", "gamma", "k0", "k1", "k2"])
        page.press("Enter")
        self.assertEqual(self.kernel_names()[:2], ["k29", "k28"])
        self.assertEqual(page.each("th[aria-sort]", "e.ariaSort"), ["descending"])
        self.assertEqual(len(self.kernel_names()), 25)
        page.click(within("Kernels", "button"), "Show more")
        self.assertEqual(len(self.kernel_names()), 33)
        page.click("input")
        page.press("M", "m")
        self.assertEqual(self.kernel_names(), ["gamma"])

    def test_zooming_and_drilling_down_with_the_pointer(self):
        page = self.open(self.imported())
        whole, picture = self.in_view(), page.each(CANVAS, "e.toDataURL()")
        self.assertEqual(whole, "0.00 ms to 1.00 ms")
        page.mouse("mouseMoved", *self.on_timeline(0.5))
        self.assertRegex(page.texts("#tooltip")[0], "^beta.*start200 µs.*duration700 µs.*launch1")
        page.click('[aria-label="Zoom in"]')
        self.assertEqual(self.in_view(), "250 µs to 750 µs")
        self.assertNotEqual(page.each(CANVAS, "e.toDataURL()"), picture)
        page.drag(self.on_timeline(0.2), self.on_timeline(0.9))
        self.assertEqual(self.in_view(), "0 µs to 500 µs")
        page.click(".timeline button", "All")
        self.assertEqual(self.in_view(), whole)
        page.mouse("mouseWheel", *self.on_timeline(0.01), deltaX=0, deltaY=-100, modifiers=2)
        self.assertEqual(self.in_view(), "0 µs to 500 µs")
        page.drag(self.on_timeline(0.3), self.on_timeline(0.3))
        self.assertEqual(page.texts("h1"), ["alpha"])
        page.click("a", "All kernels")
        self.assertEqual(self.in_view(), "0 µs to 500 µs")
        page.click(within("Kernels", "a"), "gamma")
        self.assertEqual(page.texts(".tiles .figure")[:2], ["100 µs", "50.0 µs"])

    def test_the_same_with_keys(self):
        page = self.open(self.imported())
        for _ in range(5):
            if page.evaluate("document.activeElement.tagName") != "CANVAS":
                page.press("Tab")
        page.press("+", "ArrowRight")
        self.assertEqual(self.in_view(), "350 µs to 850 µs")
        page.press("0", "n", "n", "n", "p")
        self.assertEqual(page.texts("#tooltip strong"), ["beta"])
        page.press("Enter")
        self.assertEqual(page.texts("h1:focus"), ["beta"])

    def test_a_finding_leads_to_its_line_and_every_chart_is_there(self):
        page = self.open(self.transpose("unpadded"))
        self.assertEqual(page.texts(".findings h3")[0], "Shared-memory bank conflicts")
        page.click(".findings a", "transpose.cu:")
        number, _, code = page.texts(".sought td")[:3]
        line = SOURCE.read_text().splitlines()[int(number) - 1]
        self.assertIn("tile[threadIdx.x]", line)
        self.assertTrue(code.startswith(line))
        cards = {"Stalls", "Roofline", "Memory traffic", "Power split", "SMs", "DRAM channels"}
        self.assertLessEqual(cards, set(page.texts("h2")))
        self.assertLessEqual({"IPC of an SM", "Power"}, set(page.texts(".charts h3")))
        self.assertEqual(len(page.texts(".charts .line")), len(page.texts(".charts h3")))
        # 1024 by 1024 floats, each read once.
        self.assertIn("↑ sectors read4.19 MB", page.texts(".hierarchy")[0])
        box = page.box(within("SMs", "canvas"))
        page.mouse("mouseMoved", box["x"] + box["width"] / 2, box["y"] + 11)
        self.assertRegex(page.texts("#tooltip")[0], r"^SM 0 at .*IPC\d")
        page.click("summary", "All metrics")
        self.assertIn("shared_bank_conflicts", self.text())

    def test_a_roofline_of_known_figures(self):
        # A V100 reads 900 GB/s or a little less: at 2 operations a byte, 0.9T/s is half its roof.
        table = "kernel,time_ns,fp32_operations,dram_read_bytes\na,1000,900000,450000\n"
        page = self.open(self.imported(table, "p.wgp", ["--gpu", "Tesla V100-PCIE-32GB"]))
        page.go("kernel/0")
        self.assertEqual(page.texts("main circle title"), ["900G/s, 2 for each byte of DRAM"])
        self.assertIn("50% of the DRAM roof", self.text())
        self.assertNotIn("Stalls", page.texts("h2"))

    def test_a_comparison_in_both_themes_and_on_a_phone(self):
        page = self.open(self.transpose("padded"), self.transpose("unpadded"), width=360)
        self.assertEqual(page.texts("h1"), ["Regression: 1 kernel is more than 1% slower"])
        self.assertRegex(page.texts(".cause")[0], "bank conflicts 0 → 1.02M transpose.cu:")
        page.click(within("Kernels", "a"), "transpose")
        self.assertIn("tile[threadIdx.x]", page.texts(".blamed .code")[0])
        for theme in ("light", "dark"):
            self.assertEqual(page.evaluate("document.documentElement.dataset.theme"), theme)
            for view in ("", "change/0", "old", "new/kernel/0"):
                page.go(view)
                self.assert_sound()
                self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 360)
                self.assertEqual([each for each in page.evaluate(CONTRASTS) if each[0] < 4.5], [])
            page.click("#theme")

    def test_kernels_that_come_and_go_and_no_verdict(self):
        old = self.imported(
            TABLE.replace("alpha,4,128,0,200", "first,9,32,0,90"), "old.wgp", ["--gpu", "t4"]
        )
        page = self.open(old, self.imported(TABLE, "new.wgp", ["--gpu", "a40"]))
        self.assertEqual(page.texts("h1"), ["No verdict"])
        self.assertIn("the GPUs differ", self.text())
        self.assertEqual(page.texts("td.extra .badge")[:2], ["added", "removed"])
        page.click(within("Kernels", "a"), "first")
        self.assertEqual(page.texts("h1, [aria-current]"), ["Old", "first"])

    def test_markup_stays_text(self):
        profile = self.transpose("unpadded")
        self.change(
            profile,
            "UPDATE subjects SET name = :text, file = :text",
            "UPDATE details SET kernel = :text",
            "UPDATE texts SET file = :text, text = :text",
            "UPDATE lines SET file = :text",
            "UPDATE opcodes SET opcode = :text",
            "UPDATE hotspots SET file = :text",
            "UPDATE facts SET value = :text WHERE key IN ('command', 'commit', 'gpu')",
            "INSERT INTO notices VALUES ('remark', :text)",
            values={"text": MARKUP},
        )
        page = self.open(self.transpose("padded"), profile)
        for view, selectors in {
            "": [within("Kernels", "tbody a")],
            "change/0": ["h1"],
            "new": ["h1", ".findings pre", within("Kernels", "tbody a"), ".notices p"],
            "new/kernel/0": ["h1", ".listing .file", "td.code", within("Instructions", "dt")],
        }.items():
            page.go(view)
            for selector in selectors:
                self.assertIn(MARKUP, page.texts(selector)[0])
            self.assertEqual(page.each("img, script", "e.tagName"), ["SCRIPT", "SCRIPT"])
        self.assertEqual(page.heard("Page.javascriptDialogOpening"), [])
        table = self.warpgauge("show", profile, "--format", "csv").stdout
        self.assertEqual(next(csv.DictReader(table.splitlines()))["kernel"], "'" + MARKUP)

    def test_estimates_and_stand_ins_are_labelled(self):
        head = "kernel,grid,block,time_ns,time_uncertainty_ns\n"
        profile = self.imported(
            head + "a,4,32,900,\na,4,32,900,30 ns\nstandin_cublas_dot,1,32,200,\n"
        )
        self.change(
            profile, "UPDATE metric_values SET origin = 'projected' WHERE time_uncertainty_ns"
        )
        page = self.open(profile)
        self.assertEqual(page.texts(within("Kernels", ".badge")), ["projected", "stand-in"])
        self.assertIn("projected ± 30 ns", self.text())
        self.assertIn("They take 10% of its time", self.text())
        row = page.texts(within("Sampled groups", "tbody tr:first-child td"))
        self.assertEqual(row[1:], ["4", "32", "2", "1", "50%", "1.80 µs", "30 ns"])

    def test_profiles_that_have_little(self):
        steps = launches("a", warp_instructions=5000)
        self.record("p.wgp", *steps, "fault", "it fell", options=["--mode", "count"], status=3)
        page = self.open("p.wgp")
        self.assertRegex(self.text(), "(?s)incomplete.*has no times.*5.00k.*it fell")
        self.assertEqual(page.texts(CANVAS), [])
        page.go("kernel/0")
        self.assert_sound()
        self.record("p.wgp")
        page = self.open("p.wgp")
        page.go("kernel/7")
        self.assertEqual(page.texts(".tiles .figure"), ["0", "0"])
