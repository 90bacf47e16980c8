"""What the two trainers, of targets and of frontalizers, share as long jobs: saved progress, and torchrun."""
