"""Data, networks, training and export. Needs the `lab` extra; scanning never imports it."""
