"""Colour arithmetic on arrays: spaces, alpha, histograms and nearest entries."""
