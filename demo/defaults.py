"""The defaults that the command shows and the server uses. This imports nothing, so that `--help` answers at once."""

STREAMS = 4  # cameras live at once
