"""Gaussian class models of full signals, and the same classes as a sensor sees them."""
