"""The public functions: they check keywords, run an evaluator, and return a result."""
