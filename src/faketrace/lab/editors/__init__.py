"""Tools that give a face another's part, to make training data."""
