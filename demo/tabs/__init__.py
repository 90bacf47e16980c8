"""What a visitor sees: one module for each tab, and the parts that they share."""
