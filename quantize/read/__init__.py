"""From a source to frames: a reader for each kind, and the stages that they share."""
