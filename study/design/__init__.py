"""What a study shows, and to whom: its plan, its stimuli and its schedule."""
