"""Reading a face from pictures, and following one person from frame to frame."""
