"""What the language of `elementwise` and `vectorize` needs from Python: source text and names."""
