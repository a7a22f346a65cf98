#!/usr/bin/env python3
"""Write soft labels for step 1 of `ordinal-resnet18`, from census density.

    label_tiles.py DATA/kanto/cells-500m.csv > models/recipes/kanto-tile-labels.csv

The paper has five annotators classify each tile as uninhabited, rural or urban, and uses their votes. Here five
pairs of density thresholds vote instead, on 1 km tiles drawn at random from the training split.
"""

import argparse
import csv
import random
import sys
from collections import defaultdict
from pathlib import Path

CLASS_NAMES = ("uninhabited", "rural", "urban")
# Each pair casts one vote: the minimum population of a rural tile, and of an urban tile.
THRESHOLD_PAIRS = ((1, 1000), (5, 1500), (10, 2000), (20, 3000), (40, 4000))


def read_training_tiles(cells_path: Path) -> dict[str, float]:
    """Returns the population, by mesh code, of each 1 km tile whose four 500 m cells are all in the training split."""
    cell_populations: dict[str, list[float]] = defaultdict(list)
    with cells_path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["split"] == "train":
                cell_populations[row["mesh"][:8]].append(float(row["population"]))
    return {mesh: sum(populations) for mesh, populations in cell_populations.items() if len(populations) == 4}


def compute_soft_label(population: float) -> list[float]:
    votes = [(population >= min_rural) + (population >= min_urban) for min_rural, min_urban in THRESHOLD_PAIRS]
    return [votes.count(index) / len(THRESHOLD_PAIRS) for index in range(len(CLASS_NAMES))]


def write_labels(cells_path: Path, tile_count: int, seed: int) -> None:
    tile_populations = read_training_tiles(cells_path)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["mesh", *CLASS_NAMES])
    for mesh in sorted(random.Random(seed).sample(sorted(tile_populations), tile_count)):
        writer.writerow([mesh, *(f"{share:g}" for share in compute_soft_label(tile_populations[mesh]))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cells", type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    write_labels(options.cells, options.count, options.seed)
