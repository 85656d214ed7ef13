"""Turns an application's verbose log into a batch."""
