"""Analytes, units, one patient's panel and a cohort."""
