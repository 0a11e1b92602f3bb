"""Turns each data section into arrays, and divides them into training and test rows."""
