"""What a file says about its own making. None of it affects a verdict or a score."""

from faketrace.provenance.reader import ProvenanceReader

__all__ = ["ProvenanceReader"]
