"""Prototype generation: one method a file, each with a function `select`."""
