"""Methods that select or generate prototypes for label sets, one in each file."""
