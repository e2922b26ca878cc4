"""Atomic writes, scratch files, streams and threads. Nothing here knows of colour."""
