"""A target: the model of one person, its file, and finding one."""
