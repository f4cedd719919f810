"""The driving stack."""
