"""Classification: each file here is one method, with a function `classify`."""
