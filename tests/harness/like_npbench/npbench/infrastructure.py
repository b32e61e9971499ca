"""The part of NPBench's interface that the runner uses, with numbers for arrays."""

from types import SimpleNamespace

import gpu

utilities = SimpleNamespace(validate=lambda expected, got, **_: expected == got)


def Benchmark(name):
    return SimpleNamespace(name=name, info={}, get_data=lambda preset: {"n": 2 + len(preset)})


def copy(number):
    gpu.start()
    memory = gpu.allocate(8192)
    gpu.upload(memory, [0] * 32)
    return number, memory


def generate_framework(name):
    def on_gpu(benchmark, argument):
        gpu.launch(gpu.load(gpu.gather()), argument[1], argument[0])
        return argument[0] + (benchmark.name == "wrong")

    def implementations(benchmark):
        return [(lambda a: a if name == "numpy" else on_gpu(benchmark, a), "default")]

    return SimpleNamespace(
        implementations=implementations,
        impl_files=lambda benchmark: [("" if benchmark.name == "absent" else __file__, "default")],
        imports=dict,
        copy_func=lambda: int if name == "numpy" else copy,
        copy_back_func=lambda: int,
        mutable_args=lambda _: ["a"],
        setup_str=lambda *_: "a = __npb_copy(n)",
        exec_str=lambda *_: "__npb_result = __npb_impl(a)",
    )
