"""Figures, charts and swatches from plain values, for the report and for notebooks."""
