import gzip
import json
import signal

from harness import launches
from importing import FILES, RUN, SAXPY, ImportTest, outline, text_of, values


class Formats(ImportTest):
    def test_every_format_is_detected_and_gives_the_same_run(self):
        kinds = {
            FILES / "table.csv": "table",
            FILES / "ncu-raw.csv": "ncu-raw",
            FILES / "ncu-details.csv": "ncu-details",
            FILES / "nvprof-trace.csv": "nvprof-trace",
            FILES / "nsys.csv": "nsys-csv",
            FILES / "pytorch.json": "pytorch",
            self.folder / self.database(): "nsys-sqlite",
        }
        for path, kind in kinds.items():
            for content in (path.read_bytes(), gzip.compress(path.read_bytes())):
                with self.subTest(kind):
                    shown = self.read(content)
                    self.assertEqual(outline(shown), RUN)
                    self.assertEqual(values(shown, "blocks"), [4096, 2048, 4096])
                    self.assertEqual(shown["run"]["imported_formats"], kind)
                    self.assertEqual(shown["launches"][0]["origins"], ["measured"])
                    self.assertTrue(shown["complete"])

    def test_both_pages_of_nsight_compute_give_the_same_counters(self):
        for name in ("ncu-raw.csv", "ncu-details.csv"):
            shown = self.imported(FILES / name)
            self.assertEqual(values(shown, "cycles"), [17413, 1740730, 16878])
            self.assertEqual(values(shown, "shared_bytes_per_block"), [0, 4220 + 128, 0])
            self.assertEqual(values(shown, "achieved_occupancy"), [0.8125, 0.5, 0.8125])
            self.assertEqual(values(shown, "issued_instructions"), [1 << 19, 1 << 20, 1 << 19])
            self.assertNotIn("warp_instructions", shown["total"])

    def test_traces_have_copies_devices_and_starts(self):
        for path in (FILES / "nvprof-trace.csv", FILES / "pytorch.json", self.database()):
            shown = self.imported(path)
            self.assertEqual(shown["copies"]["metrics"], {"time_ns": 400000, "copy_bytes": 4 << 20})
            self.assertEqual(values(shown, "shared_bytes_per_block"), [0, 4352, 0])
            self.assertEqual(shown["run"]["gpu"], "NVIDIA A100")
            first, second, _ = shown["launches"]
            self.assertEqual((first["device"], first["stream"]), (1, 7))
            self.assertEqual(second["start_ns"] - first["start_ns"], 1e6)

    def test_times_since_1970_keep_their_nanoseconds(self):
        self.assertEqual(self.imported(FILES / "pytorch.json")["launches"][2]["start_ns"], 4000125)

    def test_nvprof_counters_keep_their_own_meaning(self):
        launches = self.imported(FILES / "nvprof-metrics.csv")["launches"]
        self.assertEqual(
            launches[1]["metrics"],
            {
                "issued_instructions": 1 << 20,
                "threads_per_instruction": 24,
                "dram_read_bytes": 2000 * 32,
                "achieved_occupancy": 0.5,
            },
        )
        self.assertEqual(launches[0]["metrics"]["global_load_transactions"], 65538)
        self.assertEqual(launches[0]["grid"], [0, 0, 0])

    def test_a_column_for_each_kernel(self):
        shown = self.imported(FILES / "kernel-columns.csv")
        self.assertEqual(values(shown, "time_ns"), [12350, 1234560, 11970])
        self.assertEqual([each["launches"] for each in shown["kernels"]], [1, 2])
        self.assertIn("order", self.messages)

    def test_what_show_prints_is_a_table(self):
        before = self.imported(FILES / "ncu-raw.csv")
        table = self.warpgauge("show", "p.wgp", "--format", "csv").stdout
        self.assertEqual(self.read(table)["launches"], before["launches"])

    def test_a_trimmed_database(self):
        drop = "ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN"
        shown = self.imported(self.database(f"{drop} demangledName; {drop} gridX;"))
        self.assertEqual(outline(shown)[1], ("transpose", [0, 0, 0], [32, 8, 1], 1234560))

    def test_cuda_may_number_the_cards_differently(self):
        order = "CREATE TABLE TARGET_INFO_CUDA_DEVICE AS SELECT 0 AS gpuId, 1 AS cudaId;"
        self.assertEqual(self.imported(self.database(order))["run"]["gpu"], "NVIDIA T400")

    def test_untraced_graphs_make_the_profile_incomplete(self):
        graphs = "CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS SELECT 1;"
        self.assertFalse(self.imported(self.database(graphs))["complete"])
        self.assertIn("--cuda-graph-trace", self.messages)

    def test_standard_input(self):
        process = self.start("import", "-", "-o", "p.wgp", variables={"TMPDIR": str(self.folder)})
        process.stdin.write(text_of("ncu-raw.csv"))
        self.finish(process, 0)
        self.assertEqual(outline(self.shown("p.wgp")), RUN)
        self.assertEqual(list(self.folder.iterdir()), [self.folder / "p.wgp"])

    def test_an_interrupted_import_leaves_nothing(self):
        process = self.start("import", "-", "-o", "p.wgp", variables={"TMPDIR": str(self.folder)})
        process.stdin.write("output\n" * 100000)
        process.stdin.flush()
        process.terminate()
        self.finish(process, -signal.SIGTERM)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_failed_import_keeps_the_earlier_profile(self):
        self.imported(FILES / "table.csv")
        self.refused(["import", self.write("kernel,time_ns\na,1\nb,x\n"), "-o", "p.wgp"], "line 3")
        self.assertEqual(outline(self.shown("p.wgp")), RUN)
        self.refused(["import", "in.csv", "-o", "in.csv"], "will not be overwritten")
        self.refused(["import", "p.wgp", "-o", "q.wgp"], "profile already")
        self.refused(["import", "absent.csv", "-o", "q.wgp"], "absent.csv", "No such file")


class SeveralFiles(ImportTest):
    def files(self, *arguments):
        done = self.warpgauge("import", *arguments, "-o", "p.wgp", "--format", "json")
        return [(each["launches"], each["joined"]) for each in json.loads(done.stdout)["files"]]

    def test_counters_of_a_prefix_are_joined_to_the_whole_list(self):
        detailed, light = FILES / "nvprof-metrics.csv", FILES / "nsys.csv"
        self.assertEqual(self.files(light, detailed), [(3, False), (2, True)])
        shown = self.imported(detailed, light)
        self.assertEqual(outline(shown), RUN)
        self.assertEqual(values(shown, "issued_instructions"), [1 << 19, 1 << 20, None])
        self.assertIn("2 of the 3 launches", self.messages)

    def test_a_join_goes_by_function_and_shape_and_keeps_traced_times(self):
        detailed = "kernel,grid,block,time_ns,cycles\nf<(int)1>(T1),2,32,99,20\nf,1,32,99,10\n"
        light = "kernel,grid,block,time_ns\ng,1,32,5\nn::f<1>(int),1,32,6\n_Z1fv,2,32,7\nf,2,32,8\n"
        shown = self.imported(self.write(detailed), self.write(light, "light.csv"))
        self.assertEqual(values(shown, "cycles"), [None, 10, 20, None])
        self.assertEqual(values(shown, "time_ns"), [5, 6, 7, 8])

    def test_files_of_different_runs_are_not_joined(self):
        other = self.write(text_of("table.csv").replace("64x32", "64x64"), "other.csv")
        self.refuses(text_of("ncu-raw.csv"), "launch 1, transpose", "--append", options=[other])
        self.assertEqual(self.files("in.csv", other, "--append"), [(3, False), (3, False)])

    def test_like_files_are_appended_unless_told_otherwise(self):
        self.assertEqual(outline(self.imported(FILES / "table.csv", FILES / "nsys.csv")), RUN * 2)
        shown = self.imported(FILES / "nvprof-metrics.csv", FILES / "ncu-raw.csv", "--join")
        self.assertEqual(values(shown, "dram_read_bytes"), [8390000, 64000, 8390000])


class ShowAndCompare(ImportTest):
    def test_show_claims_only_what_was_measured(self):
        shown = self.imported(FILES / "ncu-raw.csv")
        self.assertEqual(
            [each["limited_by"] for each in shown["kernels"]], [None, "DRAM bandwidth"]
        )
        shown = self.read("kernel,time_us,global_load_sectors,shared_bank_conflicts\nk,1,900,9\n")
        self.assertIsNone(shown["kernels"][0]["limited_by"])
        titles = "kernel,shared_utilization,shared_bank_conflicts,shared_load_instructions"
        shown = self.read(f"{titles}\nk,85%,3100,100\n")
        self.assertEqual(shown["kernels"][0]["limited_by"], "shared-memory bank conflicts")
        for name in ("ncu-raw.csv", "nvprof-metrics.csv"):
            self.imported(FILES / name)
            text = self.warpgauge("show", "p.wgp").stdout
            self.assertIn("measured NVIDIA A100", text)
            self.assertRegex(text, r"\nns::transpose<float> +1 ")
            self.assertNotRegex(text, "simulated|Count mode")

    def test_every_metric_of_our_own_csv_comes_back(self):
        self.record("any.wgp", "kernel", SAXPY, "time_ns", "5", "launch", "1")
        titles = self.warpgauge("show", "any.wgp", "--format", "csv").stdout.partition("\n")[0]
        names = titles.partition("start_ns,")[2].split(",")
        names.remove("untimed_launches")  # which would hide the launch
        names.remove("copy_bytes")  # which no launch has
        given = {name: (number + 1) / 512 for number, name in enumerate(names)}
        given["blocks"] = 4  # as in the guest's grid
        self.record("all.wgp", *launches(SAXPY, **given))
        shown = self.read(self.warpgauge("show", "all.wgp", "--format", "csv").stdout)
        self.assertEqual(set(shown["launches"][0]["metrics"].items()), set(given.items()))

    def test_measured_runs_are_compared(self):
        slower = text_of("ncu-raw.csv").replace("1,234.56", "2,469.12").replace("1,048", "2,048")
        self.warpgauge("import", FILES / "ncu-raw.csv", "-o", "old.wgp")
        self.read(slower)
        done = self.warpgauge("compare", "old.wgp", "p.wgp", status=1)
        self.assertRegex(done.stdout, r"transpose<float> +\+100% time.*\n +machine instructions")
        self.assertIn("vary from run to run", done.stdout)

    def test_no_verdict_against_a_simulation_or_without_times(self):
        self.record("simulated.wgp", "kernel", SAXPY, "time_ns", "5", "launch", "2")
        self.imported(FILES / "table.csv")
        done = self.warpgauge("compare", "simulated.wgp", "p.wgp", status=4)
        self.assertIn("one profile is simulated and the other measured", done.stdout)
        self.imported(FILES / "nvprof-metrics.csv")
        self.assertIn("by time", self.warpgauge("compare", "p.wgp", "p.wgp", status=4).stdout)
