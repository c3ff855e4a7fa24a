"""Fitted models: what they hold and how they decide. Nothing here needs scikit-learn."""
