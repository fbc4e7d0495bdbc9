"""The speed of the laboratory's feed, and of what it fills."""
