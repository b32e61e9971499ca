"""Runs named cases on the GPU and, in double precision, on the CPU, and compares them."""

import copy
import re
import sys
import time
import traceback

import torch

# Of the largest error to the largest value. bf16 has 8 bits, and f16 and tf32 have 11.
TOLERANCES = {
    torch.float64: 1e-11,
    torch.float32: 3e-5,
    torch.float16: 6e-3,
    torch.bfloat16: 4e-2,
}
CASES = {}


def relative_error(found, expected):
    found, expected = found.detach().cpu(), expected.detach()
    assert found.shape == expected.shape, f"shape {found.shape}, not {expected.shape}"
    if not (expected.is_floating_point() or expected.is_complex()):
        return 0.0 if torch.equal(found, expected) else float("inf")
    if not expected.numel():
        return 0.0
    return ((found - expected).abs().max() / expected.abs().max().clamp(min=1e-30)).item()


def assert_near(found, expected, tolerance):
    """Returns the largest error of several tensors."""
    errors = [relative_error(*pair) for pair in zip(found, expected)]
    assert len(found) == len(expected) > 0, f"{len(found)} tensors, not {len(expected)}"
    assert all(error <= tolerance for error in errors), [f"{error:.1e}" for error in errors]
    return max(errors)


def tensors_in(result):
    if isinstance(result, torch.Tensor):
        return [result]
    return [tensor for part in result if part is not None for tensor in tensors_in(part)]


def moved(value, device, dtype):
    if isinstance(value, torch.nn.Module):
        return copy.deepcopy(value).to(device, dtype)
    if not isinstance(value, torch.Tensor):
        return value
    if not value.is_floating_point():
        return value.to(device, copy=True)
    return value.detach().to(device, dtype, copy=True).requires_grad_()


def results_and_gradients(function, inputs, backward):
    results = tensors_in(function(*inputs))
    modules = [part for part in (function, *inputs) if isinstance(part, torch.nn.Module)]
    state = [buffer for module in modules for buffer in module.buffers()]
    outputs = [result for result in results if result.requires_grad]
    if not backward or not outputs:
        return results + state
    random = torch.Generator().manual_seed(1)
    seeds = [torch.randn(y.shape, generator=random).bfloat16().to(y) for y in outputs]
    leaves = [x for x in inputs if isinstance(x, torch.Tensor) and x.requires_grad]
    leaves += [parameter for module in modules for parameter in module.parameters()]
    return (
        results + state + tensors_in(torch.autograd.grad(outputs, leaves, seeds, allow_unused=True))
    )


def compare(function, *inputs, dtype=torch.float32, tolerance=None, backward=True):
    """The CPU starts from the values that the GPU's type can hold."""
    rounded = [moved(value, "cpu", dtype) for value in (function, *inputs)]
    results = []
    for device, precision in ("cuda", dtype), ("cpu", torch.float64):
        function, *inputs = (moved(value, device, precision) for value in rounded)
        results.append(results_and_gradients(function, inputs, backward))
    return assert_near(*results, tolerance or TOLERANCES[dtype])


def case(name, *arguments, **options):
    """Declares a comparison; see compare."""
    CASES[name] = lambda: compare(*arguments, **options)


def check(function):
    """Declares a function that makes its own assertions, and may return an error."""
    CASES[function.__name__] = function
    return function


def main():
    """Runs the cases that match the first argument, or all."""
    torch.set_num_threads(1)
    chosen = [name for name in CASES if re.search(sys.argv[1] if sys.argv[1:] else "", name)]
    failures = 0
    for name in chosen:
        torch.manual_seed(0)
        start = time.process_time()
        try:
            verdict = f"ok {CASES[name]() or 0:.1e}"
        except Exception:
            failures += 1
            verdict = "FAILED " + traceback.format_exc(limit=-2)
        print(f"{name} ({time.process_time() - start:.1f} s): {verdict}", flush=True)
    print(f"{len(chosen) - failures} of {len(chosen)} match")
    sys.exit(failures > 0 or not chosen)


torch.manual_seed(0)
