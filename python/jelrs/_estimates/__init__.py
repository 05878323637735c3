"""Estimates with their pseudo-values, likelihoods or replicates."""
