"""From indices to bytes: a module for each output format."""
