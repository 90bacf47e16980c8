"""Training a frontalizer, on the same loop as a target."""
