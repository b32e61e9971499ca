"""Saving launches, and running them again."""

import json
import signal
from pathlib import Path

from harness import PROGRAMS, CommandTest

PROGRAM = PROGRAMS / "saved_program"
EDITED = PROGRAMS / "saved_program_edited.o"
FIXTURE = Path(__file__).with_name("format-1.wgc")

# `fill`, for any shape of launch.
STRIDED_FILL = """
.version 7.0
.target sm_70
.address_size 64
.visible .entry fill(.param .u64 values, .param .u32 first) {
    .reg .b32 i, step, value, x;
    .reg .b64 at;
    .reg .pred done;
    mov.u32 x, %ntid.x;
    mov.u32 i, %ctaid.x;
    mov.u32 step, %nctaid.x;
    mul.lo.u32 step, step, x;
    mov.u32 value, %tid.x;
    mad.lo.u32 i, i, x, value;
next:
    setp.ge.u32 done, i, 1024;
    @done ret;
    ld.param.u32 value, [first];
    add.u32 value, value, i;
    ld.param.u64 at, [values];
    mad.wide.u32 at, i, 4, at;
    st.u32 [at], value;
    add.u32 i, i, step;
    bra next;
}
"""


class CheckpointTest(CommandTest):
    def save(self, scenario, *options, status=0):
        words = ["run", "--checkpoint", "a.wgc", *options, PROGRAM, scenario]
        return self.warpgauge(*words, status=status)

    def replay(self, *options, status=0, checkpoint="a.wgc"):
        self.done = self.warpgauge(
            "replay", checkpoint, "--format", "json", *options, status=status
        )
        return json.loads(self.done.stdout)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())


class Saving(CheckpointTest):
    def test_a_replay_of_everything_has_the_metrics_of_the_run(self):
        for scenario, count in {"pipeline": 4, "memory": 7}.items():
            with self.subTest(scenario):
                self.save(scenario, "--gpu", "v100", "--set", "sms=40", "-o", "run.wgp")
                replayed, original = self.replay("-o", "replay.wgp"), self.shown("run.wgp")
                self.assertEqual(replayed["run"]["replayed_launches"], count)
                self.assertEqual(replayed["run"]["differing_launches"], 0)
                for kernel in original["kernels"]:  # a replay lacks the program's other memory
                    del kernel["metrics"]["peak_memory_bytes"]
                self.assertEqual(replayed["kernels"], original["kernels"])
                self.warpgauge("compare", "run.wgp", "replay.wgp", "--threshold", "0")

    def test_each_launch_stands_alone_on_any_card(self):
        self.save("memory", "--mode", "count")
        for number in range(7):
            replayed = self.replay("--only", str(number), "--gpu", "rtx3090")
            self.assertEqual(len(replayed["launches"]), 1)
            self.assertEqual(replayed["run"]["gpu"], "rtx3090")
        self.assertNotIn("time_ns", self.replay("--mode", "count", "--only", "renew")["total"])
        self.assertEqual(self.done.stderr, "renewed 0\nrenewed 1\n")
        self.refused(["replay", "a.wgc", "--set", "sms=2"], "launch 5", "cooperative")

    def test_choosing_launches(self):
        choices = {
            ("2",): [2],
            ("1-2",): [1, 2],
            ("2-",): [2, 3],
            ("kernel:scale",): [1, 2, 3],
            ("fill", "range:step"): [0, 2],
        }
        for words, numbers in choices.items():
            with self.subTest(words):
                self.save("pipeline", *(f"--save={word}" for word in words))
                self.assertEqual(len(self.replay()["launches"]), len(numbers))
                self.replay(*(f"--only={number}" for number in numbers))
        self.replay("--only", "1", status=4)
        self.assertIn("nothing matched launch 1", self.done.stderr)

    def test_only_what_is_used_is_stored_and_only_once(self):
        self.save("bulky")
        size = (self.folder / "a.wgc").stat().st_size
        self.assertTrue(1 << 20 < size < 1.2 * (1 << 20), size)
        self.assertEqual(len(self.replay()["launches"]), 10)

    def test_several_processes_share_a_checkpoint(self):
        script = 'cd /; "$0" pipeline & "$0" memory; wait'
        self.warpgauge("run", "--checkpoint", "a.wgc", "sh", "-c", script, PROGRAM)
        self.assertEqual(len(self.replay("--only", "0-10")["launches"]), 11)

    def test_a_crash_keeps_what_was_saved(self):
        self.save("crash", status=128 + signal.SIGKILL)
        self.assertEqual(len(self.replay()["launches"]), 2)

    def test_a_fault_happens_again_and_can_be_repaired(self):
        self.save("stray", status=3)
        self.assertFalse(self.replay(status=3)["complete"])
        self.assertRegex(self.done.stderr, "launch 1, of kernel fill: out of bounds")
        repaired = self.replay("--with", self.write("a.ptx", STRIDED_FILL), status=4)
        self.assertEqual(repaired["run"]["uncompared_launches"], 1)

    def test_a_launch_that_waits_for_the_host_is_refused(self):
        done = self.save("order", status=3)
        self.assertRegex(done.stderr, "launch 0, of await.* cannot be saved: it waits for the host")
        self.assertEqual(len(self.replay()["launches"]), 7)

    def test_memory_at_two_addresses_is_refused(self):
        done = self.save("aliased", status=3)
        self.assertRegex(done.stderr, "launch 1, of chase.* mapped at two addresses")
        self.assertEqual(len(self.replay()["launches"]), 1)

    def test_a_run_that_saves_nothing_keeps_the_old_checkpoint(self):
        self.save("pipeline")
        done = self.save("pipeline", "--save", "range:stop", status=4)
        self.assertIn("nothing matched range 'stop'", done.stderr)
        self.refused(["run", "--checkpoint", "a.wgc", "./absent"], "cannot run")
        self.assertEqual(self.files(), ["a.wgc"])
        self.assertEqual(len(self.replay()["launches"]), 4)

    def test_no_other_file_is_overwritten(self):
        self.write("notes", "mine")
        for path in ("notes", ".", "/dev/null"):
            self.refused(["run", "--checkpoint", path, "true"], "not be overwritten")
        self.refused(["run", "--checkpoint", "absent/a.wgc", "true"], "cannot write")
        script = '"$0" pipeline; echo mine >late'
        done = self.warpgauge("run", "--checkpoint", "late", "sh", "-c", script, PROGRAM, status=2)
        _, draft, _ = self.files()
        self.assertIn(draft, done.stderr)
        self.replay(checkpoint=draft)
        self.refused(["replay", draft, "-o", draft], "not be overwritten")
        self.assertEqual((self.folder / "late").read_text(), "mine\n")
        self.assertEqual((self.folder / "notes").read_text(), "mine")

    def test_bad_usage(self):
        self.refused(["run", "--save", "1", "true"], "needs --checkpoint")
        self.refused(["run", "--checkpoint", "a", "--save", "3-1", "true"], "--save", "3-1")
        self.refused(["run", "--checkpoint", "a", "--skip-blocks", "true"], "invalid")
        self.refused(["run", "--checkpoint", "a", "-o", "a", "true"], "different files")
        self.refused(["replay"], "one checkpoint")
        self.refused(["replay", "a", "--only", "range:step"], "--save")
        self.refused(["replay", "a", "--entry", "fill"], "--with")
        for extent in ("0", "1,", "1,2,3,4", "-1", "a", ""):
            self.refused(["replay", "a", "--grid", extent], "--grid")


class Editing(CheckpointTest):
    def test_the_first_wrong_launch_and_address_are_named(self):
        # Launch 2 is the first to read a value above 2,000: 2 * 1001. Launch 3 reads 4 * 700.
        self.save("pipeline")
        facts = self.replay("--with", EDITED, "-o", "edited.wgp", status=1)["run"]
        self.assertEqual((facts["first_difference_launch"], facts["differing_launches"]), (2, 2))
        self.assertEqual(facts["first_difference_kernel"], "void steps::scale<int>(int*)")
        start = int(facts["first_difference_address"], 16) - 4 * 1001
        for part in (f"allocation at {start:#x}", "4004 past argument 1", "int 4004", "int 4005"):
            self.assertIn(part, self.done.stderr)
        self.assertIn("launch 2 differs", self.warpgauge("compare", *["edited.wgp"] * 2).stdout)
        done = self.warpgauge("replay", "a.wgc", "--with", EDITED, "--only", "3", status=1)
        self.assertIn(f"first in launch 3 at {start + 4 * 700:#x}", done.stdout)
        self.replay("--with", EDITED, "--only", "0-1")

    def test_a_changed_initial_value_is_part_of_the_edit(self):
        self.save("memory")
        self.assertEqual(self.replay("--with", PROGRAM)["run"]["edited_launches"], 7)
        self.replay("--with", EDITED, "--only", "0-5")
        self.assertIn("variable table", self.done.stderr)

    def test_ptx_with_another_shape(self):
        self.save("pipeline")
        ptx = self.write("a.ptx", "\ufeff" + STRIDED_FILL.replace("\n", "\r\n"))
        replayed = self.replay(
            "--with", ptx, "--grid", "3", "--block", "64", "--shared-bytes", "256"
        )
        shapes = [(launch["grid"][0], launch["block"][0]) for launch in replayed["launches"]]
        self.assertEqual(shapes, [(3, 64), (8, 128), (8, 128), (8, 128)])
        self.assertEqual(replayed["launches"][0]["metrics"]["shared_bytes_per_block"], 256)

    def test_work_left_undone_is_a_difference(self):
        self.save("pipeline", "--save", "0")
        self.replay("--grid", "7", status=1)
        self.assertIn(f"{7 * 128 * 4} bytes into", self.done.stderr)

    def test_a_kernel_of_another_name(self):
        self.save("pipeline")
        words = ["--with", self.write("a.ptx", STRIDED_FILL.replace("fill", "second"))]
        self.refused(["replay", "a.wgc", *words], "none of the kernels", "--entry")
        self.refused(["replay", "a.wgc", *words, "--entry", "second"], "--only")
        self.refused(["replay", "a.wgc", *words, "--entry", "third", "--only", "0"], "third")
        self.refused(["replay", "a.wgc", *words, "--entry", "second", "--only", "1"], "arguments")
        self.replay(*words, "--entry", "second", "--only", "fill")

    def test_a_bad_edit_keeps_the_earlier_profile(self):
        self.save("pipeline", "-o", "a.wgp")
        self.refused(["replay", "a.wgc", "-o", "a.wgp", "--with", "/bin/sh"], "no device code")
        self.assertTrue(self.shown("a.wgp")["complete"])
        self.assertEqual(self.files(), ["a.wgc", "a.wgp"])

    def test_edits_that_cannot_run(self):
        self.save("pipeline")
        self.refused(["replay", "a.wgc", "--with", "absent"], "cannot read absent")
        self.refused(["replay", "a.wgc", "--with", "/bin/sh"], "no device code")
        self.refused(["replay", "a.wgc", "--with", self.write("a.cu", "int x;")], "nor PTX")
        self.refused(["replay", "a.wgc", "--block", "2048"], "limits")
        self.refused(["replay", "a.wgc", "--shared-bytes", "1e6"], "shared memory")
        wrong = self.write("a.ptx", STRIDED_FILL.replace("st.u32", "sd.u32"))
        self.assertIn("sd.u32", self.warpgauge("replay", "a.wgc", "--with", wrong, status=2).stderr)
        endless = self.write("a.ptx", STRIDED_FILL.replace("i, i, step", "i, i, 0"))
        self.replay("--with", endless, "--max-instructions", "1e5", status=3)


class Format(CheckpointTest):
    def test_format_1_is_read(self):
        """The fixture is the scenario `memory`, as the first release saved it."""
        names = [
            launch["kernel"].split("(")[0] for launch in self.replay(checkpoint=FIXTURE)["launches"]
        ]
        self.assertEqual(names, ["chase", "chase", "sample", "renew", "renew", "rotate", "look_up"])

    def assert_refused(self, content, *words):
        (self.folder / "bad.wgc").write_bytes(content)
        self.refused(["replay", "bad.wgc", "-o", "a.wgp"], "bad.wgc", *words)
        self.assertEqual(self.files(), ["bad.wgc"])

    def test_damage_is_named(self):
        whole = FIXTURE.read_bytes()
        self.assert_refused(b"", "not a Warpgauge checkpoint")
        self.assert_refused(whole.replace(b"\r\n", b"\n"), "copied as text")
        self.assert_refused(whole + b"\n", "follows its end")
        self.assert_refused(whole[:8] + b"\2" + whole[9:], "format 2", "upgrade")
        for at in [*range(9, 48, 3), *range(48, len(whole), len(whole) // 20), len(whole) - 1]:
            self.assert_refused(whole[:at], "cut short")
            self.assert_refused(whole[:at] + bytes([whole[at] ^ 128]) + whole[at + 1 :])
        self.refused(["replay", "."], "not a plain file")
        self.refused(["replay", "absent"], "cannot read")
