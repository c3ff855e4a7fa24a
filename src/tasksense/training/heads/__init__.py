"""Classifiers in training, one kind a file."""
