"""A study while it runs: the participants' page and the database."""
