"""Which tools edited a face, where, and in what order."""
