"""Runs the calibration suite on every core, and prints the table of docs/calibration.md. It fails on any miss."""

import argparse
import os
import re
import shelve
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

from calibration.measure import measure
from calibration.settings import all_settings
from calibration.table import summary_table


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the names of settings to run")
    parser.add_argument("--replicates", type=int, default=400, help="a setting in doubt gets four times as many")
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    parser.add_argument("--keep", metavar="FILE", help="adds the results to this file, and tabulates all that it holds")
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    settings = all_settings()
    chosen = [each for each in settings if re.search(arguments.pattern, each.name)]
    kept = shelve.open(arguments.keep) if arguments.keep else shelve.Shelf({})  # noqa: SIM115
    with kept, ProcessPoolExecutor(arguments.cores, get_context("spawn")) as pool:
        for result in pool.map(partial(measure, count=arguments.replicates), chosen):
            kept[result.name] = result
            print(result, flush=True)
        results = [kept[each.name] for each in settings if each.name in kept]
    print(summary_table(results))
    return int(any(figure.misses() for result in results for figure in result.figures))


if __name__ == "__main__":
    sys.exit(main())
