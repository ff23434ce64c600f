"""Engines and upscalers: pictures in, pictures out. Nothing here knows of films, projects or Gradio."""
