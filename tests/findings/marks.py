"""Finds the lines of a test program that its comments name."""

from pathlib import Path

HERE = Path(__file__).parent


def comments(program):
    """The comment at the end of each line of code, with that line's number."""
    lines = (HERE / program).read_text().splitlines()
    parts = [line.partition("// ") for line in lines]
    return {
        comment: number
        for number, (code, _, comment) in enumerate(parts, 1)
        if code.strip() and comment
    }


def line_holding(program, text):
    lines = (HERE / program).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number


def by_name(entries):
    return {entry["kernel"].partition("(")[0]: entry for entry in entries}
