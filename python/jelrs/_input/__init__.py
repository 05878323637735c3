"""What users hand in: arrays, labels, and the failures that they can cause."""
