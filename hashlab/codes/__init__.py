"""Packed binary codes and exact search by Hamming distance."""
