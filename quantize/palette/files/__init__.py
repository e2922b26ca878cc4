"""Palettes outside images: files, names and lists of colours."""
