"""Score the default model and plain Mangrove on five cards' worth of HKBU's NV-DVFS-Benchmark.

nvprof's counts stand in for the survey. Nothing that was derived from the measured time is read:
COUNTS lists all that is.
"""

from __future__ import annotations

import argparse
import csv
import gzip
import math
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from running import Warpgauge, verdict

COUNTS = """coreF memF warps warp_execution_efficiency cf_executed inst_executed inst_integer
    inst_fp_32 inst_fp_64 flop_count_sp_special gld_transactions gld_transactions_per_request
    gst_transactions gst_transactions_per_request shared_load_transactions
    shared_load_transactions_per_request shared_store_transactions
    shared_store_transactions_per_request tex_cache_transactions l2_read_transactions
    l2_write_transactions dram_read_transactions dram_write_transactions"""
FAMILIES = re.compile("backprop|convolution|matrixMul|scan|sort", re.IGNORECASE)
NORM, WARPS_PER_SM, BLOCKS_PER_SM = 4, 64, 32


@dataclass(frozen=True)
class Card:
    """From NVIDIA's specifications, except L2's width, which is a guess that training scales."""

    sms: int
    schedulers: int
    fp32_lanes: int
    fp64_lanes: int
    sfu_lanes: int
    bus_bits: int
    l2_bytes_per_clock: int
    top_mhz: int
    top_memory_mhz: int
    watts: int
    tex_transaction_cycles: float  # one is of four threads before Volta, and then of a warp


CARDS = {
    "gtx980": Card(16, 4, 128, 4, 32, 256, 512, 1216, 3505, 165, 0.5),
    "gtx1080ti": Card(28, 4, 128, 4, 32, 352, 704, 1582, 5505, 250, 0.5),
    "p100": Card(56, 2, 64, 32, 16, 4096, 1024, 1303, 715, 250, 0.5),
    "v100": Card(80, 4, 64, 32, 16, 4096, 2048, 1380, 877, 250, 1),
}


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0


def requests(counts: dict[str, float], *kinds: str) -> float:
    return sum(
        ratio(counts[f"{kind}_transactions"], counts[f"{kind}_transactions_per_request"])
        for kind in kinds
    )


def transactions(counts: dict[str, float], *kinds: str) -> float:
    return sum(counts[f"{kind}_transactions"] for kind in kinds)


def mangrove_inputs(_: Card, counts: dict[str, float]) -> dict[str, float]:
    """nvprof has nothing for three of the twelve. The clocks tell a kernel's rows apart."""
    lanes = 32 * counts["warp_execution_efficiency"]
    arithmetic = counts["inst_integer"] + counts["inst_fp_32"] + counts["inst_fp_64"]
    volume = 4 * lanes * requests(counts, "gld", "gst")
    return {
        "threads_per_CTA": counts["threads"],
        "CTAs": counts["blocks"],
        "total_instructions": lanes * counts["inst_executed"],
        "special_operations": counts["flop_count_sp_special"],
        "logic_operations": 0,
        "control_operations": lanes * counts["cf_executed"],
        "arithmetic_operations": arithmetic,
        "sync_operations": 0,
        "global_memory_volume": volume,
        "param_memory_volume": 0,
        "shared_memory_volume": 4 * lanes * requests(counts, "shared_load", "shared_store"),
        "arithmetic_intensity": arithmetic / max(volume, 1),
        "core_mhz": counts["coreF"],
        "memory_mhz": counts["memF"],
    }


def power_parts(
    card: Card, counts: dict[str, float], time_us: float, busy: float
) -> dict[str, float]:
    """The parts of docs/power.md with Volta's energies, which training scales."""
    clock, memory_clock = counts["coreF"] / card.top_mhz, counts["memF"] / card.top_memory_mhz
    squared_voltage = max(0.3 + 0.7 * clock, 0.75) ** 2
    picojoules = {
        "issue": 170 * counts["inst_executed"],
        "floating": 15 * counts["inst_fp_32"] + 27 * counts["inst_fp_64"],
        "integer": 6 * counts["inst_integer"],
        "shared": 350 * transactions(counts, "shared_load", "shared_store"),
        "l1": 400 * card.tex_transaction_cycles * counts["tex_cache_transactions"],
        "l2": 32 * 16 * transactions(counts, "l2_read", "l2_write"),
    }
    return {
        "constant": 0.1 * card.watts,
        "memory_clock": 0.05 * card.watts * memory_clock,
        "static": 0.05 * card.watts * clock * squared_voltage,
        "busy": 0.15 * card.watts * clock * squared_voltage * busy,
        **{name: 1e-6 * squared_voltage * energy / time_us for name, energy in picojoules.items()},
        "dram": 1e-6 * 32 * 55 * transactions(counts, "dram_read", "dram_write") / time_us,
    }


def default_inputs(card: Card, counts: dict[str, float]) -> dict[str, float]:
    """As src/predict/estimate.c, as far as these counts go. Times are in microseconds."""
    blocks, warps, instructions = counts["blocks"], counts["warps"], counts["inst_executed"]
    per_sm = math.ceil(blocks / card.sms)
    resident = min(per_sm, BLOCKS_PER_SM, WARPS_PER_SM // math.ceil(counts["threads"] / 32))
    waves, lanes = math.ceil(per_sm / resident), counts["warp_execution_efficiency"]
    on_busiest = per_sm / blocks / counts["coreF"]
    units = {
        "issue": instructions / card.schedulers,
        "fp32": counts["inst_fp_32"] / lanes / card.fp32_lanes,
        "fp64": counts["inst_fp_64"] / lanes / card.fp64_lanes,
        "special": counts["flop_count_sp_special"] / lanes / card.sfu_lanes,
    }
    shared = transactions(counts, "shared_load", "shared_store")
    l2, dram = (32 * transactions(counts, f"{at}_read", f"{at}_write") for at in ("l2", "dram"))
    l1_misses = min(ratio(counts["l2_read_transactions"], counts["gld_transactions"]), 1)
    l2_misses = min(ratio(counts["dram_read_transactions"], counts["l2_read_transactions"]), 1)
    trip_cycles = 30 + l1_misses * (170 + 250 * l2_misses)
    path_cycles = (4 * instructions + trip_cycles * requests(counts, "gld") / 2) / warps
    times = {
        "arithmetic": on_busiest * max(units.values()),
        "load_store": on_busiest
        * max(shared, card.tex_transaction_cycles * counts["tex_cache_transactions"]),
        "l2": l2 / card.l2_bytes_per_clock / counts["coreF"],
        "dram": dram / (0.8 * card.bus_bits / 4 * counts["memF"]),
        "latency": waves * (path_cycles + 300) / counts["coreF"],
    }
    overhead = 3
    whole = overhead + sum(time**NORM for time in times.values()) ** (1 / NORM)
    shares = {name: time / whole for name, time in times.items()}
    powers = power_parts(card, counts, whole, min(blocks / per_sm / card.sms, 1))
    return {
        **{f"{name}_share": share for name, share in shares.items()},
        **{f"{name}_share": on_busiest * cycles / whole for name, cycles in units.items()},
        "shared_share": on_busiest * shared / whole,
        "sms_used": min(blocks / card.sms, 1),
        "occupancy": resident * warps / blocks / WARPS_PER_SM,
        "wave_share": 1 / waves,
        "active_lanes": lanes,
        "bank_conflict_ratio": 1 - ratio(requests(counts, "shared_load", "shared_store"), shared),
        "l1_miss_ratio": l1_misses,
        "l2_miss_ratio": l2_misses,
        "dram_write_ratio": ratio(32 * counts["dram_write_transactions"], dram),
        "core_mhz": counts["coreF"],
        "memory_mhz": counts["memF"],
        "time_overhead": overhead,
        **{f"time_{name}": time for name, time in times.items()},
        **{f"power_{name}": watts for name, watts in powers.items()},
    }


@dataclass(frozen=True)
class Row:
    family: str
    counts: dict[str, float]
    time_us: float
    power_w: float


def read_rows(path: Path) -> list[Row]:
    rows = []
    with gzip.open(path, "rt") as file:
        for row in csv.DictReader(file):
            extents = [int(extent) for extent in re.findall(r"\d+", row["blocks"])]
            counts = {name: float(row[name]) for name in COUNTS.split()}
            counts.update(blocks=math.prod(extents[:3]), threads=math.prod(extents[3:]))
            kin = FAMILIES.search(row["appName"])
            family = kin[0].lower() if kin else row["appName"]
            rows.append(Row(family, counts, 1000 * float(row["time/ms"]), float(row["power/W"])))
    return rows


def clock_only_error(rows: list[Row]) -> float:
    """Of guessing the median power of the other families at the same clocks."""
    by_clocks: dict[tuple[float, float], list[Row]] = {}
    for row in rows:
        by_clocks.setdefault((row.counts["coreF"], row.counts["memF"]), []).append(row)
    return 100 * median(
        abs(median(o.power_w for o in alike if o.family != row.family) / row.power_w - 1)
        for alike in by_clocks.values()
        for row in alike
    )


def errors_of(
    warpgauge: Warpgauge, rows: list[Row], inputs: list[dict[str, float]], seeds: int
) -> list[float]:
    """The median errors of time and of power, each averaged over the seeds."""
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as table:
        writer = csv.writer(table)
        writer.writerow(["app", "time", "power", *inputs[0]])
        for row, values in zip(rows, inputs):
            writer.writerow([row.family, row.time_us, row.power_w, *values.values()])
        table.flush()
        trials = [
            warpgauge.json("model", "train", table.name, "--seed", str(seed))["errors"]
            for seed in range(seeds)
        ]
    return [mean(trial[target]["median_error_percent"] for trial in trials) for target in (0, 1)]


def print_row(name: str, figures: list[float]) -> None:
    print(f"{name:<18}" + "".join(f"{figure:>13.1f}%" for figure in figures), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("files", type=Path, nargs="+", help="*-Performance-Power.csv.gz")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    warpgauge = Warpgauge(options.build)
    titles = ("time", "power", "plain time", "plain power", "clock's power")
    print(f"{'median error':<18}" + "".join(f"{title:>14}" for title in titles))
    table = []
    for path in options.files:
        card, rows = CARDS[path.name.split("-")[0]], read_rows(path)
        figures = []
        for mapping in (default_inputs, mangrove_inputs):
            inputs = [mapping(card, row.counts) for row in rows]
            figures += errors_of(warpgauge, rows, inputs, options.seeds)
        table.append([*figures, clock_only_error(rows)])
        print_row(path.name.split("-dvfs")[0], table[-1])
    time, power, plain_time, *_ = means = [mean(column) for column in zip(*table)]
    print_row("mean", means)
    met = [
        verdict("time within 18%", f"{time:.1f}%", time <= 18),
        verdict("at most half of plain", f"{time / plain_time:.2f}", time <= plain_time / 2),
        verdict("power within 11%", f"{power:.1f}%", power <= 11),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
