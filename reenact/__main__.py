"""`python -m reenact`, which is also how `torchrun -m reenact` starts each process."""

from reenact.cli import main

main()
