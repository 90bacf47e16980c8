"""The bundled models. They are installed as `reenact.checkpoints`; each has a card beside it."""
