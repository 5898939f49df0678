"""Signatures that are only pictures: scans and photos of ink on paper."""
