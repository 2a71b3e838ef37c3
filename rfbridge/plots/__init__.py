"""Plots of results. Each draws on ``ax``, or on a new pyplot figure, and returns the axes.

``ax.figure.savefig("name.pdf")`` saves one as PNG, SVG or PDF. Where a plot takes a ``pathway``, the default is the
first of the result.
"""

from rfbridge.plots.evidence import scores as scores
from rfbridge.plots.evidence import two_tests as two_tests
from rfbridge.plots.genes import depths as depths
from rfbridge.plots.genes import expression as expression
from rfbridge.plots.genes import importance as importance
from rfbridge.plots.genes import partial_dependence as partial_dependence
from rfbridge.plots.genes import two_cohorts as two_cohorts
from rfbridge.plots.graph import network as network
from rfbridge.plots.pathways import classifiers as classifiers
from rfbridge.plots.pathways import error_curves as error_curves
from rfbridge.plots.pathways import held_out_error as held_out_error
from rfbridge.plots.pathways import qq as qq
from rfbridge.plots.pathways import ranking as ranking
from rfbridge.plots.pathways import ranks as ranks
from rfbridge.plots.pathways import score_spread as score_spread
from rfbridge.plots.samples import kaplan_meier as kaplan_meier
from rfbridge.plots.samples import mds as mds
from rfbridge.plots.samples import outliers as outliers
from rfbridge.plots.samples import pca as pca
from rfbridge.plots.samples import predictions as predictions
from rfbridge.plots.samples import proximity as proximity
from rfbridge.plots.samples import sequencing_depth as sequencing_depth
from rfbridge.plots.validation import effects as effects
from rfbridge.plots.validation import new_predictions as new_predictions
from rfbridge.plots.validation import performance as performance
from rfbridge.plots.validation import roc as roc
