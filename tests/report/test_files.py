"""What `report` writes, read without a browser."""

import json
import re
import sqlite3
from contextlib import closing

from harness import CommandTest, launches

TABLE = """kernel,grid,block,stream,start_ns,time_ns
_Z4fillIfEvv,8x2,32,7,1000,2500
"say ""hi"" \\",1,64,7,4000,500
standin_cublas_dot,1,64,7,4200,1000
_Z4fillIfEvv,8x2,32,9,1500,1
"""


class Files(CommandTest):
    def imported(self, table=TABLE, name="p.wgp"):
        (self.folder / "p.csv").write_text(table)
        self.warpgauge("import", "p.csv", "-o", name)

    def events(self, *profiles):
        self.warpgauge("report", *profiles, "--trace", "t.json")
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        named = [each for each in events if each["name"] in ("process_name", "thread_name")]
        names = {(each["pid"], each["tid"]): each["args"]["name"] for each in named}
        return [
            {**each, "process": names[each["pid"], 0], "thread": names[each["pid"], each["tid"]]}
            for each in events
            if each["ph"] == "X"
        ]

    def data(self):
        page = self.warpgauge("report", "p.wgp", "-o", "-").stdout
        return json.loads(re.search(r'application/json">(.*?)</script>', page)[1])

    def test_a_trace_has_each_launch_in_microseconds(self):
        self.imported()
        events = self.events("p.wgp")
        self.assertEqual(
            [(each["name"], each["ts"], each["dur"], each["thread"]) for each in events],
            [
                ("fill<float>", 1, 2.5, "stream 7"),
                ('say "hi" \\', 4, 0.5, "stream 7"),
                ("standin_cublas_dot", 4.2, 1, "stream 7"),
                ("fill<float>", 1.5, 0.001, "stream 9"),
            ],
        )
        # Perfetto drops slices of one thread that overlap without nesting.
        self.assertEqual([each["tid"] for each in events], [1, 1, 2, 3])
        self.assertEqual(events[0]["args"]["grid"], [8, 2, 1])
        self.assertEqual(events[0]["args"]["origin"], "measured")
        self.assertEqual([e["args"]["id"] for e in events if "stand_in" in e["args"]], [2])
        both = {each["process"] for each in self.events("p.wgp", "p.wgp")}
        self.assertEqual(both, {"old GPU 0", "new GPU 0"})

    def test_launches_without_starts_are_laid_end_to_end(self):
        self.imported("kernel,time_us\na,3\nb,2\na,4\n")
        events = self.events("p.wgp")
        self.assertEqual([each["ts"] for each in events], [0, 3, 5])
        self.assertIn("end to end", events[0]["process"])

    def test_a_range_lasts_to_the_end_of_its_last_launch(self):
        self.imported("kernel,start_ns,time_ns\na,1000,1000\na,5000,2000\nstep,1000,3000\n")
        with closing(sqlite3.connect(self.folder / "p.wgp")) as database, database:
            database.execute("UPDATE subjects SET kind = 'region' WHERE name = 'step'")
        step = self.events("p.wgp")[2]
        self.assertEqual(
            [step[key] for key in ("cat", "thread", "ts", "dur")], ["range", "ranges", 1, 6]
        )

    def test_a_selections_rough_starts_are_not_used(self):
        head = "kernel,start_ns,time_ns,region_launches\n"
        self.imported(head + "a,10,1000,\nb,20,2000,\nc,30,4000,\nstep,20,,2\n")
        with closing(sqlite3.connect(self.folder / "p.wgp")) as database, database:
            database.execute("UPDATE subjects SET kind = 'region' WHERE name = 'step'")
            database.execute("INSERT INTO facts VALUES ('sampling', 'selection')")
        spans = [(each["ts"], each["dur"]) for each in self.events("p.wgp")]
        self.assertEqual(spans, [(0, 1), (1, 2), (3, 4), (1, 6)])

    def test_a_long_run_shares_bars_and_keeps_its_sums(self):
        self.imported("kernel,time_ns\n" + "a,10\nb,30\n" * 75001)
        [run] = self.data()["runs"]
        self.assertEqual((run["perBar"], len(run["bars"])), (2, 75001 * 7))
        self.assertEqual(sum(run["bars"][3::7]), 75001 * 40)
        self.assertEqual([kernel["cost"] for kernel in run["kernels"]], [75001 * 30, 75001 * 10])

    def test_counters_of_some_launches_are_scaled_and_say_so(self):
        self.imported("kernel,time_ns,dram_read_bytes\na,10,64\na,10,\na,10,\n")
        data = self.data()
        [kernel] = data["runs"][0]["kernels"]
        values = dict(zip((metric["name"] for metric in data["metrics"]), kernel["values"]))
        self.assertEqual((values, kernel["counted"]), ({"time_ns": 30, "dram_read_bytes": 192}, 1))

    def test_only_its_own_files_are_replaced(self):
        self.imported()
        both = ["report", "p.wgp", "-o", "a.html", "--trace", "a.json"]
        self.warpgauge(*both)
        first = (self.folder / "a.html").read_bytes()
        self.warpgauge(*both)
        self.assertEqual((self.folder / "a.html").read_bytes(), first)
        for option, victim in [("-o", "p.wgp"), ("-o", "p.csv"), ("--trace", "a.html")]:
            before = (self.folder / victim).read_bytes()
            self.refused(["report", "p.wgp", option, victim], "will not be overwritten")
            self.assertEqual((self.folder / victim).read_bytes(), before)
        self.refused(["report", "absent.wgp", "-o", "a.html"], "cannot read absent.wgp")
        self.assertEqual((self.folder / "a.html").read_bytes(), first)
        self.assertEqual(len(list(self.folder.iterdir())), 4)

    def test_mistakes(self):
        self.record("p.wgp", *launches("a", warp_instructions=5), options=["--mode", "count"])
        for words, message in {
            "report p.wgp": "needs -o",
            "report -o a.html": "takes one profile",
            "report p.wgp p.wgp p.wgp -o a.html": "takes one profile",
            "report p.wgp -o a.json": "JSON to --trace",
            "report p.wgp -o a.html --format csv": "writes HTML",
            "report p.wgp -o a --trace a": "different files",
            "report p.wgp -o absent/a.html": "cannot write absent/a.html",
            "report p.wgp --trace a.json": "--mode timing",
            "report p.wgp p.wgp -o a.html --threshold x": "takes a percentage",
        }.items():
            self.refused(words.split(), message)
