"""Made-up launches, whose counts are simple laws of their blocks."""

import csv
import json

from harness import CommandTest

SIZES = (1000, 1500, 2500, 4000, 6000)


def launch(blocks, kernel="blur(float*)", **factors):
    counts = {
        "time_ns": 2000 + 10 * blocks,
        "issued_instructions": 400 * blocks,
        "global_load_instructions": 16 * blocks,
        "global_load_sectors": 64 * blocks,
        "shared_bank_conflicts": 8 * blocks,
    }
    scaled = {name: round(count * factors.get(name, 1)) for name, count in counts.items()}
    return {"kernel": kernel, "grid": blocks, "block": 256, **scaled}


def conflicted(blocks, **more):
    return launch(blocks, time_ns=1.5, shared_bank_conflicts=30, **more)


class DiagnosisTest(CommandTest):
    def profile(self, name, *launches, gpu="a100"):
        path = self.folder / f"{name}.csv"
        path.parent.mkdir(exist_ok=True)
        with path.open("w") as file:
            writer = csv.DictWriter(file, list(launches[0]))
            writer.writeheader()
            writer.writerows(launches)
        self.warpgauge("import", path, "--gpu", gpu, "-o", f"{name}.wgp")
        return f"{name}.wgp"

    def learn(self, *options, of=launch):
        for blocks in SIZES:
            self.profile(f"good/{blocks}", of(blocks))
        return self.warpgauge("learn", "good", "-o", "model", *options)

    def diagnosed(self, *arguments, status):
        done = self.warpgauge("diagnose", "model", *arguments, "--format", "json", status=status)
        return json.loads(done.stdout)
