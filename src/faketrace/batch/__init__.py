"""Scanning very many files: in guarded processes, resumably, and on a cluster."""
