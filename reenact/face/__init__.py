"""Landmarks, their geometry, mesh warps and the tracker. Only `detector` and `tracker` need dlib."""
