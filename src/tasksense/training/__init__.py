"""From labelled signals to a sensor and its rule. `trainer.py` is the default fit."""
