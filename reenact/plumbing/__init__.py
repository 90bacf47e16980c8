"""What every part needs and none owns: errors, safe writing, threads, progress, the terminal, serving a page."""
