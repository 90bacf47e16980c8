"""From footage to a target file: find the face, frame it, learn it, and report on it."""
