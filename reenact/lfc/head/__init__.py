"""Drawing the target's head without a network."""
