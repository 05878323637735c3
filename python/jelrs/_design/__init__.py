"""How the rows were sampled: samples, weights, strata, clusters and blocks."""
