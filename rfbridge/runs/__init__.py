"""Carry out an analysis, and claim, write, load and migrate its run folder."""
