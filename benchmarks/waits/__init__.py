"""How long a ward waits while somebody else does something large."""
