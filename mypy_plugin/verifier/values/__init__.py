"""What the verifier knows about a value."""
