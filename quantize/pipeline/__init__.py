"""The life of one image: `run` calls prepare, search (which makes candidates), choose and measure."""
