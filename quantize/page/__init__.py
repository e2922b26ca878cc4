"""Cleaning a scanned or photographed page: pixels -> paper, inks and pictures.

A mark's darkness is the share of the paper's light that it takes, from 0 to 255.
"""
