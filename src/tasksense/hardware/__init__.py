"""The instrument: what it can play, what it may spend, and the noise that it adds."""
