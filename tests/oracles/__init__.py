"""Slow, literal references that the fast code is checked against, and data to check it on."""
