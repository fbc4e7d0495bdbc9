"""Clinical decision support from blood panels."""
