"""Labelled signals: summaries, splits, and the samples that training sees."""
