"""What the launcher sets up for clients. tests/clients has the same with the real ones."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

from harness import BUILD, VARIABLES, WARPGAUGE, CommandTest

LIBRARIES = (BUILD / "lib/warpgauge").resolve()
KERNEL = 'extern "C" __global__ void answer(int *out) { *out = 42; }'
LAUNCH = """
    import ctypes as c
    cuda = c.CDLL("libcuda.so.1")
    context, module, kernel, out = (c.c_void_p() for _ in range(4))
    result = c.c_int()
    cuda.cuInit(0)
    cuda.cuDevicePrimaryCtxRetain(c.byref(context), 0)
    cuda.cuCtxSetCurrent(context)
    cuda.cuMemAlloc_v2(c.byref(out), c.c_size_t(4))
    cuda.cuModuleLoad(c.byref(module), b"kernel.cubin")
    cuda.cuModuleGetFunction(c.byref(kernel), module, b"answer")
    cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, c.byref(c.pointer(out)), None)
    cuda.cuMemcpyDtoH_v2(c.byref(result), out, c.c_size_t(4))
    print(result.value)
"""


class SetupTest(CommandTest):
    def python(self, code, *launcher, **options):
        command = *launcher, sys.executable, "-c", textwrap.dedent(code)
        return self.warpgauge("run", "--", *command, **options).stdout.strip()

    def environment(self, *launcher, **variables):
        code = "import json, os; print(json.dumps(dict(os.environ)))"
        return json.loads(self.python(code, *launcher, variables=variables))

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(textwrap.dedent(text))

    def test_caches_are_apart_from_a_real_gpus(self):
        found = self.environment(XDG_CACHE_HOME="/cache", CUPY_CACHE_DIR="/a", TRITON_CACHE_DIR="")
        self.assertEqual(found["CUPY_CACHE_DIR"], "/a/warpgauge/cupy")
        self.assertEqual(found["TRITON_CACHE_DIR"], "/cache/warpgauge/triton")
        found = self.environment(XDG_CACHE_HOME="", HOME="/home/a b", NUMBA_CACHE_DIR="")
        self.assertEqual(found["NUMBA_CACHE_DIR"], "/home/a b/.cache/warpgauge/numba")

    def test_a_nested_launcher_adds_nothing(self):
        found = self.environment(WARPGAUGE, "run", "--", CUPY_CACHE_DIR="/a", PYTHONPATH="/b")
        self.assertEqual(found["CUPY_CACHE_DIR"], "/a/warpgauge/cupy")
        self.assertEqual(found["PYTHONPATH"], f"{LIBRARIES}/python:/b")

    def test_the_programs_own_sitecustomize_and_path_are_kept(self):
        self.write("own/sitecustomize.py", "MARK = 'theirs'")
        code = "import sitecustomize, sys; print(sitecustomize.MARK, sys.path[1])"
        found = self.python(code, variables={"PYTHONPATH": str(self.folder / "own")})
        self.assertEqual(found, f"theirs {self.folder}/own")

    def test_only_the_default_repetitions_are_shortened(self):
        self.write(
            "cupyx/profiler/_time.py",
            "def benchmark(func, args=(), n_repeat=10000, *, n_warmup=10):\n"
            "    return n_repeat, n_warmup",
        )
        code = """
            from cupyx.profiler._time import benchmark
            print(benchmark(0), benchmark(0, (), 7), benchmark(0, n_warmup=0))
        """
        self.assertEqual(self.python(code), "(2, 1) (7, 10) (2, 0)")

    def test_tuning_from_another_run_is_never_reused(self):
        self.write("torch/__init__.py", "")
        self.write("torch/_inductor/config.py", "autotune_local_cache = True")
        self.write("triton/__init__.py", "")
        self.write(
            "triton/runtime/autotuner.py",
            "class Autotuner:\n    def check_disk_cache(self, key, configs, tune): return True",
        )
        code = """
            from torch._inductor import config
            from triton.runtime.autotuner import Autotuner
            cached = Autotuner().check_disk_cache((1,), [], lambda: print("tuned", end=" "))
            print(cached, config.autotune_local_cache)
        """
        self.assertEqual(self.python(code), "tuned False False")

    def loaded_for(self, name):
        code = f"""
            import ctypes
            try:
                ctypes.CDLL({name!r})
            except OSError:
                pass
            print(open("/proc/self/maps").read())
        """
        files = {Path(line.split(maxsplit=5)[-1]) for line in self.python(code).splitlines()}
        return {
            file.name for file in files if file.parent == LIBRARIES and "redirect" not in file.name
        }

    def test_our_libraries_answer_to_any_path_and_release(self):
        for name in ("libnvidia-ml.so", "libnvidia-ml.so.1", "/none/libnvidia-ml.so.580.65.06"):
            self.assertEqual(self.loaded_for(name), {"libnvidia-ml.so.1"}, name)
        self.assertEqual(self.loaded_for("/none/libcuda.so"), {"libcuda.so.1"})

    def test_other_names_and_versions_are_left_alone(self):
        for name in ("libcudart.so.5.5", "libcurl.so.4", "libcuda_tools.so.1", "libcu.so."):
            self.assertEqual(self.loaded_for(f"/none/{name}"), set(), name)

    def test_a_cubin_built_under_the_launcher_keeps_its_ptx(self):
        self.write("kernel.cu", KERNEL)
        nvcc = VARIABLES["TEST_NVCC"]
        subprocess.run([nvcc, "-ptx", "-arch=sm_80", "kernel.cu"], cwd=self.folder, check=True)
        build = nvcc, "-cubin", "-arch=sm_80", "kernel.ptx"
        subprocess.run(build, cwd=self.folder, check=True)
        self.assertEqual(self.python(LAUNCH, status=3), "0")
        for options in ((), ("-Xptxas", "-lineinfo,-suppress-debug-info"), ("-G",)):
            self.warpgauge("run", "--", *build, *options)
            self.assertEqual(self.python(LAUNCH), "42", options)
