"""benchdnn's input language: text in, problems out, and back."""
