"""What files carry besides pixels: reading, scrubbing and writing it."""
