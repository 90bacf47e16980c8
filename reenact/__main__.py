"""`python -m reenact`, which is also how `torchrun -m reenact` starts each process."""

from reenact.commands.cli import main

main()
