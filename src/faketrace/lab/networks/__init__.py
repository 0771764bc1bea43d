"""Plain torch modules. Pictures go in as RGB uint8, (batch, height, width, 3)."""
