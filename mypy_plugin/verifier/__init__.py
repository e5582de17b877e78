"""The proof of one body: an abstract interpreter."""
