"""Runs the measures, each with both its sides, and prints a table for each."""

import argparse
import contextlib
import tempfile

from . import classical, discovery, fitting, newton, scale, training

MEASURES = {
    measure.__name__: measure
    for measure in (
        classical.classical,
        fitting.fits,
        training.recipes,
        training.adam,
        newton.jax,
        discovery.sindy,
        newton.step,
        scale.threads,
        scale.scale,
    )
}

listing = "\n".join(f"  {name:10} {measure.__doc__}" for name, measure in MEASURES.items())
parser = argparse.ArgumentParser("benches/run", epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("measures", nargs="*", help="those below; by default, all")
parser.add_argument("--seeds", type=int, default=3, help="the runs of each side (default: 3)")
options = parser.parse_args()
if unknown := set(options.measures) - MEASURES.keys():
    parser.error(f"no such measure: {', '.join(unknown)}")
if options.seeds < 1:
    parser.error("--seeds must be 1 or more")

with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for name in options.measures or MEASURES:
        print(f"\n## {MEASURES[name].__doc__}")
        MEASURES[name](range(options.seeds))
