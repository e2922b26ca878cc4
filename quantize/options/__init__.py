"""What can be asked for, the checks on it, and the settings that follow for each stage."""
