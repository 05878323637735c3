"""Calibrations, null distributions, bootstrap intervals and multiple testing."""
