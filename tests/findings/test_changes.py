"""`compare` follows lines that moved and kernels that were renamed."""

import json
import sqlite3
from contextlib import closing

from harness import PROGRAMS, CommandTest
from marks import by_name, line_holding


class Changes(CommandTest):
    def record_both(self, *options):
        for version in ("old", "new"):
            self.warpgauge("run", *options, "-o", f"{version}.wgp", PROGRAMS / f"edited_{version}")

    def changes(self, old="old.wgp", new="new.wgp"):
        text = self.warpgauge("compare", old, new, "--format", "json", status=1).stdout
        return by_name(json.loads(text)["kernels"])

    def check_line(self, change, metric, old_text, new_text):
        line = change["lines"][0]
        self.assertEqual(line["metric"], metric)
        self.assertEqual(line["old_source"]["line"], line_holding("edited_old.cu", old_text))
        self.assertEqual(line["new_source"]["line"], line_holding("edited_new.cu", new_text))
        self.assertEqual(change["causes"][0]["source"], line["new_source"])
        return line["old"], line["new"]

    def test_edits_are_followed_in_both_modes(self):
        for mode in ("timing", "count"):
            self.record_both("--mode", mode)
            changes = self.changes()
            self.assertEqual(
                {name: (c["change"], c["renamed_from"]) for name, c in changes.items()},
                {
                    "turn_over": ("regressed", "transpose(float const*, float*)"),
                    "blend": ("regressed", None),
                    "flip_sign": ("unchanged", "negate(float*)"),
                    "number": ("added", None),
                    "clamp": ("removed", None),
                },
            )
            column, warps = "= tile[threadIdx.x][row]", 1024 * 1024 // 32
            conflicts = self.check_line(
                changes["turn_over"], "shared_bank_conflicts", column, column
            )
            self.assertEqual(conflicts, (0, 31 * warps))
            sectors = self.check_line(changes["blend"], "global_load_sectors", "b[i]", "b[i * 32")
            self.assertEqual(sectors, (4 * warps // 4, 32 * warps // 4))
            self.assertEqual(
                [len(changes[name]["lines"]) for name in ("turn_over", "blend")], [1, 1]
            )

    def test_a_slight_likeness_needs_the_same_shape(self):
        self.record_both("--mode", "count")
        # With these edits, `number` shares about 33 of its 39 pairs of tokens with `clamp`'s 45.
        edits = """
            UPDATE texts SET text = replace(text, 'int *indices, int first', 'float *values');
            UPDATE texts SET text = 'values[i] = 2 * values[i] + 1;' WHERE text LIKE '%first + i%';
        """
        other_grid = """
            UPDATE samples SET grid_x = 65
            WHERE subject IN (SELECT id FROM subjects WHERE name LIKE '%number%');
        """
        for script, former in [(edits, "clamp(float*)"), (other_grid, None)]:
            with closing(sqlite3.connect(self.folder / "new.wgp")) as database:
                database.executescript(script)
            self.assertEqual(self.changes()["number"]["renamed_from"], former)

    def test_text_shows_the_edit(self):
        self.record_both()
        text = self.warpgauge("compare", "old.wgp", "new.wgp", status=1).stdout
        self.assertIn("renamed from transpose", text)
        self.assertRegex(text, r"- edited_old.cu:\d+  float second = b\[i\];\n +\+ edited_new.cu")

    def test_an_improvement_names_the_old_line(self):
        self.record_both()
        text = self.warpgauge("compare", "new.wgp", "old.wgp", "--format", "json").stdout
        change = by_name(json.loads(text)["kernels"])["blend"]
        self.assertEqual(
            change["causes"][0]["source"]["line"], line_holding("edited_new.cu", "b[i * 32")
        )

    def test_lines_are_blamed_without_their_text(self):
        self.record_both()
        for version in ("old", "new"):
            with closing(sqlite3.connect(self.folder / f"{version}.wgp")) as database:
                database.executescript("DELETE FROM texts")
        line = self.changes()["turn_over"]["lines"][0]
        self.assertEqual(
            line["new_source"]["line"], line_holding("edited_new.cu", "= tile[threadIdx.x]")
        )
