"""Sorts, sets and quantiles."""
