"""Manifests, prepared stores and the samples drawn from them."""
