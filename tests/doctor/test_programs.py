"""The programs are those of tests/runtime, whose runs there end as `doctor` must foretell."""

import csv
import json
import os
import random
import shutil
import subprocess
import sys

from harness import PROGRAMS, WARPGAUGE, CommandTest

STATUSES = {"yes": 0, "no": 3, "unknown": 4}


class DoctorTest(CommandTest):
    def expect(self, command, can_run, *words, **options):
        """The words are looked for in lines of status, subject, finding and cure."""
        arguments = ("doctor", "--format", "json", *command)
        found = json.loads(self.warpgauge(*arguments, status=STATUSES[can_run], **options).stdout)
        self.assertEqual(found["can_run"], can_run)
        text = "\n".join(
            f"{check['status']} {check['subject']}: {check['finding']}; {check['cure']}"
            for check in found["checks"]
        )
        for word in words:
            self.assertRegex(text, word)
        return text

    def write(self, name, content, mode=0o755):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(mode)
        return path

    def compile(self, name, source, *flags):
        command = ["cc", "-x", "c", "-", "-x", "none", "-o", name, *flags]
        subprocess.run(command, input=source, text=True, cwd=self.folder, check=True)
        return f"./{name}"


class Host(DoctorTest):
    def test_tools_that_are_missing_stop_nothing(self):
        self.expect([], "yes", "ok installation", "ok stand-ins: .*runtime", "CPU counters")
        notes = [f"note {tool}" for tool in ("nvcc", "git", "rclone", "Slurm")]
        self.expect([], "yes", *notes, variables={"PATH": str(self.folder)})

    def test_an_old_toolkit(self):
        self.write("nvcc", "#!/bin/sh\necho 'Cuda compilation tools, release 11.8, V11.8.89'\n")
        self.expect([], "yes", "warning nvcc: CUDA 11.8", variables={"PATH": str(self.folder)})

    def test_a_launcher_without_its_libraries(self):
        alone = self.write("bin/warpgauge", WARPGAUGE.read_bytes())
        done = subprocess.run([alone, "doctor"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 3)
        self.assertIn("side by side", done.stdout)

    def test_text_and_csv(self):
        program = PROGRAMS / "loading_without_ptx"
        text = self.warpgauge("doctor", program, status=3).stdout
        self.assertRegex(text, r"problem +machine code .*\n +-> build with -arch=sm_80")
        self.assertTrue(text.endswith("It cannot run on the simulator.\n"))
        table = self.warpgauge("doctor", program, "--format", "csv", status=3).stdout
        problems = [row for row in csv.DictReader(table.splitlines()) if row["status"] == "problem"]
        self.assertEqual(
            [(row["scope"], row["subject"]) for row in problems], [("program", "machine code")]
        )

    def test_bad_input(self):
        self.refused(["doctor", "./absent"], "cannot read ./absent")
        self.refused(["doctor", "."], "not a file")
        self.refused(["doctor", sys.executable, "absent.py"], "cannot read absent.py")
        self.refused(["doctor", "--gpu", "a10"], "did you mean 'a100'")


class Compiled(DoctorTest):
    def test_runtimes_and_device_code(self):
        for name, can_run, *words in (
            ("loading_static_runtime", "yes", "statically", r"1 kernel in PTX \d\.\d for sm_80"),
            ("loading_shared_runtime", "yes", r"libcudart\.so\.1\d is replaced"),
            ("loading_separate_objects", "yes", "-rdc"),
            ("loading_plugin.so", "yes", "a shared library"),
            ("loading_stripped", "no", "problem runtime: .*stripped.*-cudart shared"),
            ("loading_without_ptx", "no", "problem machine code: .*compute.*code=compute_80"),
            ("mishaps", "unknown", "warning refused: hopper.*wgmma", "newer than a100's sm_80"),
            ("scale.cubin", "yes", "ok PTX"),
            ("scale.bare.cubin", "no", "problem machine code"),
            ("lines.ptx", "yes", "ok PTX"),
        ):
            with self.subTest(name):
                self.expect([PROGRAMS / name], can_run, *words)
        self.assertNotIn("newer", self.expect(["--gpu=h100", PROGRAMS / "mishaps"], "unknown"))

    def test_libraries(self):
        def calling(function, soname):
            self.compile(soname, f"void {function}(void) {{}}", "-shared", f"-Wl,-soname,{soname}")
            source = f"void {function}(void); int main(void) {{ {function}(); }}"
            return [self.compile("app", source, soname, f"-Wl,-rpath,{self.folder}")]

        self.expect(calling("cuInit", "libcuda.so.1"), "yes", "libcuda.so.1 is replaced")
        self.expect(
            calling("cuCoredumpGetAttribute", "libcuda.so.1"),
            "unknown",
            "imports cuCoredumpGetAttribute",
        )
        self.expect(calling("cudaMalloc", "libcudart.so.11.0"), "no", "problem runtime")
        solver = calling("cusolverDnCreate", "libcusolver.so.12")
        self.expect(solver, "unknown", "imports cusolverDnCreate", "has no stand-in")
        (self.folder / "libcusolver.so.12").unlink()
        other = calling("help", "libhelper.so")
        self.expect(other, "unknown", "no sign of it")
        shutil.copy(PROGRAMS / "loading_plugin.so", self.folder / "libhelper.so")
        self.expect(other, "yes", "libhelper.so has 1 kernel")
        (self.folder / "libhelper.so").unlink()
        self.expect(other, "no", "libhelper.so is not found")

    def test_files_that_the_redirect_cannot_reach(self):
        static = self.compile("static", "int main(void) {}", "-static")
        self.expect([static], "no", "fully static")
        program = (PROGRAMS / "loading_static_runtime").read_bytes()
        self.expect([self.write("plain", program, 0o644)], "no", "chmod")
        setuid = self.write("setuid", program, 0o4755)
        self.expect([setuid], "yes", "note privileges: it is setuid")
        if os.getuid() == 0:
            os.chown(setuid, 65534, 65534)
            setuid.chmod(0o4755)
            self.expect([setuid], "no", "problem privileges")
        self.expect([self.write("arm", program[:18] + b"\xb7" + program[19:])], "no", "x86-64")
        self.expect([self.write("empty", "")], "no", "neither")
        self.expect([self.write("app.cu", "int main() {}")], "no", "nvcc")

    def test_the_program_is_not_run(self):
        source = (
            '#include <stdio.h>\n__attribute__((constructor)) int main() { fopen("ran", "w"); }'
        )
        self.expect([self.compile("app", source)], "unknown")
        self.expect(
            [self.write("app.sh", "#!/bin/sh\ntouch ran\n")], "unknown", "script for /bin/sh"
        )
        self.expect([self.write("bare", "touch ran\n")], "unknown", "script for /bin/sh")
        for name in ("ast.py", "platform.py", "random.py", "email.py"):
            self.write(name, "open('ran', 'w')\n")
        self.expect([self.write("app.py", "open('ran', 'w')\n")], "unknown", "ok Python")
        self.assertFalse((self.folder / "ran").exists())

    def test_damaged_files(self):
        generator = random.Random(1)
        program = (PROGRAMS / "loading_shared_runtime").read_bytes()
        variables = {"PATH": str(self.folder)}
        for _ in range(25):
            damaged = bytearray(
                program[: generator.choice([generator.randrange(len(program)), None])]
            )
            for _ in range(40):
                damaged[generator.randrange(len(damaged))] = generator.randrange(256)
            process = self.start("doctor", self.write("damaged", damaged), variables=variables)
            _, errors = process.communicate()
            self.assertIn(process.returncode, STATUSES.values(), errors)


class Python(DoctorTest):
    def setUp(self):
        super().setUp()
        venv = [sys.executable, "-m", "venv", "--without-pip", self.folder / "venv"]
        subprocess.run(venv, check=True)
        self.python = self.folder / "venv/bin/python"
        self.site = next(self.folder.glob("venv/lib/python*/site-packages"))

    def install(self, module, distribution, version):
        self.write(self.site / module / "__init__.py", "raise SystemExit('imported')")
        folder = f"{distribution.replace('-', '_')}-{version}.dist-info"
        self.write(self.site / folder / "METADATA", f"Name: {distribution}\nVersion: {version}\n")

    def test_clients(self):
        self.write("cuda/kernels.cu", "")
        self.expect([self.python], "unknown", "no sign")
        script = self.write(
            "job.py", f"#!{self.python}\nimport cupy.random\ntry: import torch\nfinally: pass\n"
        )
        self.expect([script], "no", "CuPy is not installed; pip install")
        self.write("own/cupy/__init__.py", "")
        self.expect([self.python, self.write("own/job.py", "import cupy\n")], "yes")
        self.install("cupy", "cupy-cuda13x", "14.2.0")
        self.expect([script], "yes", "CuPy 14.2.0 can be simulated")
        self.expect(["--", self.python, "-I", script], "unknown", "-I turns off")
        self.expect(["--", self.python, "-W", "ignore", "-u", script, "-I"], "yes")
        self.expect([self.write("dos.py", "#!/usr/bin/env python3\r\n")], "no", "line ends")

    def test_builds_of_pytorch(self):
        self.install("torch", "torch", "2.10.0")
        command = [self.python, self.write("train.py", "from torch import nn\n")]
        self.expect(command, "no", "PyTorch 2.10.0 was built without CUDA.*conda-forge")
        library = self.site / "torch/lib/libtorch_cuda.so"
        self.write(library, (PROGRAMS / "loading_without_ptx").read_bytes())
        self.expect(command, "no", "no PTX")
        self.install("triton", "triton", "3.9.0")
        self.expect(
            [self.python, self.write("other.py", "import triton\n")], "yes", "note client: PyTorch"
        )
        self.write(library, (PROGRAMS / "scale.zstd.fatbin").read_bytes())
        self.expect(command, "yes", "PyTorch 2.10.0 can be simulated")
