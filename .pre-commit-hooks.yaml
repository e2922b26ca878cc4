- id: quantize
  name: quantize
  description: Replace each PNG, GIF and WebP file by a smaller one that looks nearly the same.
  entry: quantize convert --in-place
  language: python
  types_or: [png, gif, webp]
  require_serial: true  # one command uses every core

- id: quantize-check
  name: quantize (check)
  description: Fail if a PNG, GIF or WebP file could be made smaller, and change nothing.
  entry: quantize convert --in-place --check
  language: python
  types_or: [png, gif, webp]
  require_serial: true
