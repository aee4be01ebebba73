"""The measured screen without its grammar: python -m bench.accuracy.screen_grammar --cache DIR

DIR is that of `python -m starter`. Compare with `python -m bench.accuracy.screen`.
"""

import argparse
from pathlib import Path

from bench.accuracy.screen import excerpts, pairs
from starter.excerpts import taught_excerpts
from starter.screen import Course

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, metavar="DIR", required=True)
    course = Course(taught := taught_excerpts(), parser.parse_args().cache)
    course.read_on(taught)
    course.drawn = course.drawn._replace(repeats=0)
    screen = course.fit(taught)
    excerpts(screen)
    pairs(screen)
