"""Datasets of faces edited in stages."""
