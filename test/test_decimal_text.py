import numpy as np

from fsai_sim.support.decimal_text import csv_lines


def test_numbers_are_written_as_numpy_writes_them():
    rng, decimals = np.random.default_rng(0), np.array([0, 2, 6])
    table = rng.normal(size=(500, 3)) * 10.0 ** rng.integers(-8, 8, (500, 3))
    table[:2] = (100, -0.001, 1e-6), (-0.0, 20.10, -3)
    lines = csv_lines(table, decimals).decode().splitlines()
    assert lines[:2] == ["100,0,0.000001", "0,20.1,-3"]
    rounded = np.rint(table * 10.0**decimals) / 10.0**decimals + 0.0
    assert lines == [
        ",".join(np.format_float_positional(x, trim="-") for x in row) for row in rounded
    ]


def test_a_huge_number_fits():
    assert csv_lines(np.array([[-1e300]]), np.array([6])) == b"-1000000000000\n"
