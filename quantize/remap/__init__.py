"""From frames and a palette to indices."""
