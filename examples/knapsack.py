"""A stand-alone program for knapsack.toml: knapsack.py FILE SEED NOISE prints the value that it packed.

A file has the capacity, then the weight and the value of each item.
"""

import random
import sys
from pathlib import Path

path, seed, noise = sys.argv[1:]
random.seed(seed)
room, *numbers = map(int, Path(path).read_text().split())
items = zip(numbers[::2], numbers[1::2], strict=True)
packed = 0
for weight, value in sorted(items, key=lambda item: item[0] / item[1] * random.lognormvariate(0, float(noise))):
    if weight <= room:
        room, packed = room - weight, packed + value
print(packed)
