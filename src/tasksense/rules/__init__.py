"""From readings to class scores, probabilities and labels."""
