"""--help, the manual page and completion must agree with each other, and with parsing."""

import os
import pty
import re
import select
import shutil
import subprocess
import unittest

from harness import PATIENCE, WARPGAUGE, CommandTest


class Described(CommandTest):
    def candidates(self, *words):
        lines = self.warpgauge("completion", "next", "--", *words).stdout.splitlines()
        return [line.split("\t")[0] for line in lines]

    def test_every_option_is_in_all_three(self):
        overview = self.warpgauge("--help").stdout.split("\n\n")[1]
        commands = re.findall(r"^  (\w+) ", overview, re.M)
        self.assertLessEqual({"run", "show", "compare", "model", "manual"}, set(commands))
        self.assertEqual(self.candidates(""), commands)
        manual = self.warpgauge("manual").stdout.replace("\\-", "-")
        sections = dict(re.findall(r"^\.SS (\w+)\n(.*?)(?=^\.S[SH] )", manual, re.M | re.S))
        self.assertEqual(list(sections), commands)
        for command in commands:
            with self.subTest(command):
                text = self.warpgauge(command, "--help").stdout
                self.assertIn("\nExamples:\n", text)
                label = r"(?:-\w, )?(--[\w-]+|-\w)"
                options = re.findall(rf"^  {label}", text.split("\nExamples:")[0], re.M)
                self.assertEqual(len(options), len(set(options)))
                self.assertEqual(
                    re.findall(rf"^\.TP\n\\fB{label}", sections[command], re.M), options
                )
                self.assertEqual(self.candidates(command, "-"), [*options, "--help"])
                # The last option, which a parser with too little room would lose.
                for option in options[-1:]:
                    done = self.start(command, option, "--help").communicate(timeout=PATIENCE)
                    self.assertNotIn("has no option", done[1])

    def test_values_and_operands(self):
        for line, expected in {
            "co": ["compare", "correlate", "completion"],
            "help sh": ["show"],
            "run --mode ": ["timing", "count"],
            "run --mode=c": ["--mode=count"],
            "run --check=": ["--check=races"],
            "run --check ": [":program 3"],
            "run --gpu v100 --set dram_gb": ["dram_gbps="],
            "run --gpu rtx409": ["rtx4090", ":files"],
            "run --threads ": [],
            "run -o ": [":files"],
            "run --sample -- python --mo": [":program 4"],
            "predict x --gpu al": ["all", ":files"],
            "gpus rtx409": ["rtx4090", ":files"],
            "model p": ["process", "predict", "paramstats"],
            "model --seed 1 t": ["train", "timemodel"],
            "model train ": [":files"],
            "model process -g ": ["lconf", "lseq"],
            "show -- -": [":files"],
            "nonsense ": [],
        }.items():
            with self.subTest(line):
                self.assertEqual(self.candidates(*line.split(" ")), expected)
        self.refused(["completion", "bsh"], "did you mean 'bash'")
        self.refused(["completion"], "takes one shell")

    @unittest.skipUnless(shutil.which("mandoc"), "needs mandoc")
    def test_the_manual_is_sound_roff(self):
        page = self.warpgauge("manual").stdout
        lint = subprocess.run(
            ["mandoc", "-Tlint", "-Wwarning"], input=page, capture_output=True, text=True
        )
        problems = [line for line in lint.stdout.splitlines() if "missing date" not in line]
        self.assertEqual(problems, [])


class Shells(CommandTest):
    LINES = (
        ("warpgauge repl", "warpgauge replay"),
        ("warpgauge run --gpu rtx409", "warpgauge run --gpu rtx4090"),
        ("warpgauge run --mode=c", "warpgauge run --mode=count"),
        ("warpgauge run --set dram_gb", "warpgauge run --set dram_gbps="),
        ("warpgauge show onl", "warpgauge show only.wgp"),
        ("warpgauge run -- warpgau", "warpgauge run -- warpgauge"),
    )

    def setUp(self):
        super().setUp()
        (self.folder / "only.wgp").touch()
        self.variables = {"PATH": f"{WARPGAUGE.parent}:/usr/bin:/bin", "HOME": str(self.folder)}

    def press_tab(self, shell, start):
        """Types each line at a terminal, then Tab, and has the shell say what the line became."""
        terminal, device = pty.openpty()
        self.addCleanup(os.close, terminal)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
        variables = {**self.variables, "TERM": "dumb", "PS1": "ready> "}
        process = subprocess.Popen(
            shell, cwd=self.folder, env=variables, start_new_session=True, **streams
        )
        os.close(device)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)

        def answer(keys, pattern):
            os.write(terminal, keys.encode())
            seen = ""
            while not re.search(pattern, seen, re.S):
                self.assertTrue(select.select([terminal], [], [], PATIENCE)[0], seen)
                seen += os.read(terminal, 4096).decode()
            return re.search(pattern, seen, re.S)[1]

        answer("", "(ready> )")
        answer(f"{start}; echo $((6 * 7))\n", "(42).*ready> ")
        for typed, expected in self.LINES:
            became = answer(f"{typed}\t\x01echo became$((6 * 7)) \n", "became42 (.*?)\r.*ready> ")
            self.assertEqual(became, expected)

    def test_bash(self):
        self.press_tab(["bash", "--norc"], "source <(warpgauge completion bash)")

    @unittest.skipUnless(shutil.which("zsh"), "needs zsh")
    def test_zsh(self):
        start = "bindkey -e; autoload compinit; compinit -uD; source <(warpgauge completion zsh)"
        self.press_tab(["zsh", "-f"], start)

    @unittest.skipUnless(shutil.which("fish"), "needs fish")
    def test_fish(self):
        for typed, expected in self.LINES:
            script = f"warpgauge completion fish | source; complete -C '{typed}'"
            done = subprocess.run(
                ["fish", "--no-config", "-c", script],
                cwd=self.folder,
                env=self.variables,
                capture_output=True,
                text=True,
            )
            self.assertEqual(done.stdout.split()[:1], expected.split()[-1:], done.stderr)
