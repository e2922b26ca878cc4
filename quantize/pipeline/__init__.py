"""The life of one image: `run` calls prepare, plan, search, choose and measure."""
