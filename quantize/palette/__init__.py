"""From a histogram to a palette, and palettes as files."""
