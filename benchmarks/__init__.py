"""Times pygpured beside whichever peers are installed. Run `python -m benchmarks --help`."""
