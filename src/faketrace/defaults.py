"""Defaults that the command line shows, kept apart so that `--help` imports nothing heavy."""

FALSE_ALARM_RATE = 0.01
TIMEOUT_S = 120.0
MAX_UPLOAD_MB = 2000
MIN_QUALITY = 0.5
OWN_EDITORS = ("mesh", "stylemap", "diffusion")
"""faketrace's test tools, which every tracer that is fine-tuned starts with."""
