"""The Landmark-to-face Converter: target landmarks in, a picture out. It imports without dlib, PyAV or Gradio."""
