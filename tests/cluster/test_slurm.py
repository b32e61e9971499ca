"""`bench --executor slurm` on the cluster that with-slurm.sh starts. Its arrays hold four tasks."""

import shlex
import signal
import subprocess
import sys
from pathlib import Path

from project import ProjectTest

PROGRAM = shlex.join(
    [sys.executable, "-S", "-B", str(Path(__file__).parents[1] / "harness/program.py")]
)
# Each run leaves its task's id in $TRACE. The first to find the file `hold` takes it, and waits.
SUITE = f"""[suite]
gpus = a100, v100
slurm = --time=10 --comment='two words'
[benchmark it's a $(gather)]
run = . ./hold.sh; exec {PROGRAM} blocks={{blocks}} stride=$(cat stride)
param.blocks = 2, 300
"""
HOLD = """
echo "run ${SLURM_JOB_ID:-none}" >>"$TRACE"
if rm "$TRACE.hold" 2>/dev/null; then
    echo "$SLURM_ARRAY_JOB_ID"_"$SLURM_ARRAY_TASK_ID" >"$TRACE.new" && mv "$TRACE.new" "$TRACE.held"
    sleep 600
fi
"""


def queue():
    return subprocess.check_output(["squeue", "--noheader"], text=True)


class SlurmTest(ProjectTest):
    def setUp(self):
        super().setUp()
        self.commit("Begin", {"warpgauge.ini": SUITE, "hold.sh": HOLD}, stride=1)

    def bench(self, store, *options):
        store = self.outside / store
        return self.start("bench", *options, "--store", store, "--format", "csv")

    def results(self, process):
        return sorted(self.finish(process, 0).stdout.splitlines())

    def hold(self):
        (self.outside / "trace.hold").touch()

    def held_task(self):
        self.eventually((self.outside / "trace.held").exists)
        return (self.outside / "trace.held").read_text().strip()

    def test_results_equal_the_local_ones(self):
        self.commit("Scatter", stride=33)
        self.commit("Gather again", stride=2)
        local = self.results(self.bench("local", "--all"))
        self.assertEqual(set(self.traced("run")), {"none"})
        self.assertGreater(len(local), 12)
        self.assertEqual(self.results(self.bench("cluster", "--all", "--executor", "slurm")), local)
        tasks = self.traced("run")
        self.assertNotIn("none", tasks)
        self.assertEqual(len(set(tasks)), 4)
        self.assert_tidy()

    def test_a_lost_job_is_run_again(self):
        local = self.results(self.bench("local", "HEAD"))
        self.hold()
        process = self.bench("cluster", "HEAD", "--executor", "slurm")
        subprocess.run(["scancel", "--signal=KILL", "--full", self.held_task()], check=True)
        done = self.finish(process, 0)
        self.assertEqual(sorted(done.stdout.splitlines()), local)
        self.assertEqual(done.stderr.count("job array"), 2)

    def test_an_interruption_cancels_the_array(self):
        self.commit("Scatter", stride=33)
        self.hold()
        process = self.bench("cluster", "--all", "--executor", "slurm", "--jobs", "1")
        self.held_task()
        self.assertIn(" PD ", queue())
        process.send_signal(signal.SIGINT)
        self.finish(process, -signal.SIGINT)
        self.assertEqual(queue(), "")

    def test_sbatch_says_why_it_refuses(self):
        self.write({"warpgauge.ini": SUITE.replace("--time=10", "--partition=none")})
        done = self.finish(self.bench("cluster", "HEAD", "--executor", "slurm"), 2)
        self.assertIn("nvalid partition", done.stderr)
