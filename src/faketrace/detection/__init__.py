"""Scoring faces for manipulation, and turning the scores into verdicts."""
