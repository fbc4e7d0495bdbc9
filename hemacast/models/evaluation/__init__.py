"""Cross-validation, calibration, metrics and the card's figures."""
