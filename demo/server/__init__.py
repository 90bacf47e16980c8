"""What the server holds and checks: visitors' files, targets and jobs, the live socket, and the guard."""
