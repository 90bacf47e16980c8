"""The error that a user can mend."""


class ReenactError(Exception):
    """A problem with the input or the set-up. The message is one line: the file, the cause and the way out."""


class UnusableFootage(ReenactError):
    """Footage that nothing can be learned from, so that there is no progress worth keeping."""


class OtherRelease(ReenactError):
    """A file of ours, in a format that this release does not read."""
