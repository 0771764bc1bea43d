"""A server's limits."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    token: str
    hosts: frozenset[str]
    """The names that a request's Host may give."""
    max_upload_bytes: int
    max_queue: int
    keep_s: float
