"""The commands beside a run: one module each, with a main(arguments) that gives the exit status."""
