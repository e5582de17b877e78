"""The ways from an un-noised value to a released one. One to a file, each with its privacy argument."""
