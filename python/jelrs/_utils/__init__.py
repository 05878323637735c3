"""Plumbing that knows no statistics."""
