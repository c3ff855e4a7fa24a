"""Objectives, and the solvers that lower them over the sensors that an instrument can play."""
