"""Fitted models: how they measure, decide and are stored. Nothing here needs scikit-learn."""
