import sys

from rfbridge.cli import program

sys.exit(program())
