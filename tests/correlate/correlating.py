"""Both profiles of a test are written as tables, so that every figure can be worked by hand."""

import json
import sqlite3
from contextlib import closing

from harness import CommandTest


class CorrelateTest(CommandTest):
    def imported(self, name, table, **facts):
        (self.folder / "table.csv").write_text(table)
        self.warpgauge("import", "table.csv", "--gpu", "a100", "-o", name)
        self.set_facts(name, **facts)

    def set_facts(self, name, **facts):
        with closing(sqlite3.connect(self.folder / name)) as database, database:
            database.executemany("DELETE FROM facts WHERE key = ?", [[key] for key in facts])
            given = [each for each in facts.items() if each[1] is not None]
            database.executemany("INSERT INTO facts VALUES (?, ?)", given)

    def simulated(self, table, **facts):
        self.imported("model.wgp", table, imported_formats=None, imported_files=None, **facts)
        with closing(sqlite3.connect(self.folder / "model.wgp")) as database, database:
            database.execute("UPDATE metric_values SET origin = 'simulated'")

    def measured(self, table, **facts):
        self.imported("card.wgp", table, **facts)

    def correlate(self, *options, status=0):
        return self.warpgauge("correlate", "model.wgp", "card.wgp", *options, status=status)

    def result(self, status=0):
        return json.loads(self.correlate("--format", "json", status=status).stdout)
