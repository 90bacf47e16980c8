"""`reenact evaluate`: how well a target does, measured from the pixels of its results."""
