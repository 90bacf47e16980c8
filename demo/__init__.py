"""The Gradio app. It holds no reenactment logic: every result comes from `reenact.Reenactor`."""
