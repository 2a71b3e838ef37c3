"""Draw p53.png from a run of `find` on the p53 data: python docs/images/p53.py RUN_DIR"""

import sys
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

import rfbridge as rb

found = rb.load(sys.argv[1])
figure = Figure((11, 4.2), layout="constrained")
left, right = figure.subplots(1, 2)
rb.plots.scores(found, top=15, ax=left)
rb.plots.network(found, top=15, ax=right)
path = Path(__file__).with_suffix(".png")
figure.savefig(path, dpi=130)
Image.open(path).convert("RGB").quantize(128, dither=Image.Dither.NONE, method=Image.Quantize.MAXCOVERAGE).save(path)
