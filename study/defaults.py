"""The defaults that the command shows and the code uses. This imports nothing, so that `--help` answers at once."""

PARTICIPANTS = 36
SIZE = 384  # pixels, a clip's side
SECONDS = 10  # the longest clip
