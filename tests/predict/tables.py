"""Small tables in Mangrove's forms."""

import csv
import sqlite3
from contextlib import closing

FEATURES = """threads_per_CTA CTAs total_instructions special_operations logic_operations
    control_operations arithmetic_operations sync_operations global_memory_volume
    param_memory_volume shared_memory_volume arithmetic_intensity""".split()  # noqa: SIM905
SHAPE = {"gX": 4, "gY": 2, "gZ": 1, "bX": 32, "bY": 3, "bZ": 1, "shm": 0}


def write_table(path, table, columns, rows):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE {table}({columns})")
        database.executemany(f"INSERT INTO {table} VALUES({','.join('?' * len(rows[0]))})", rows)


def write_flux(path, launches):
    """Each launch is (app, lseq, kernel, {metric: value})."""
    rows = [
        ("suite", app, "small", lseq, kernel, metric, value)
        for app, lseq, kernel, metrics in launches
        for metric, value in {**SHAPE, **metrics}.items()
    ]
    write_table(path, "fluxmetrics", "bench, app, dataset, lseq, name, metric, value", rows)


def write_times(path, readings):
    rows = [("suite", app, "small", "time", lseq, time) for app, lseq, time in readings]
    write_table(path, "kerneltime", "bench, app, dataset, build, lseq, time", rows)


def read_table(path, table):
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(f"SELECT * FROM {table}")]


def write_csv(path, rows, **options):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **options)
        writer.writeheader()
        writer.writerows(rows)


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def sample(app, size, time, **more):
    names = {"bench": "suite", "app": app, "dataset": "small", "name": f"{app}_kernel"}
    return {**names, **dict.fromkeys(FEATURES, size), "time": time, **more}
