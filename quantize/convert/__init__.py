"""The life of one image: `pipeline` calls prepare, search (which makes candidates), choose and measure."""
