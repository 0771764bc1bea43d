"""Joining a Ray cluster, or starting one that keeps to this machine."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from faketrace.errors import OptionError

_HOMES = ("HOME", "USERPROFILE")


@contextmanager
def ray_session(address: str | None) -> Iterator[Any]:
    """Yields the `ray` module. This sets environment variables, which Ray reads on import."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    if not address:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system: loopback only
        os.environ["RAY_AUTH_MODE"], os.environ["RAY_AUTH_TOKEN"] = "token", secrets.token_hex(32)
    import ray

    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    with TemporaryDirectory() as home:
        if address:
            try:
                ray.init(address, **quiet)
            except (ConnectionError, ValueError) as error:
                raise OptionError(f"cannot join the Ray cluster at {address}: {error}") from error
        else:
            # Even with statistics off, Ray asks three clouds' metadata services which of them it is
            # in, unless it finds this file at home: get_cluster_config_to_report in usage_lib.py.
            Path(home, "ray_bootstrap_config.yaml").write_text("{}")
            real = {name: os.environ[name] for name in _HOMES if name in os.environ}
            os.environ.update(dict.fromkeys(_HOMES, home))
            try:
                ray.init("local", include_dashboard=False, runtime_env={"env_vars": real}, **quiet)
            finally:
                os.environ.update(real)
        try:
            yield ray
        finally:
            ray.shutdown()
