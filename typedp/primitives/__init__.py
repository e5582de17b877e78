"""All that reads a raw value. Each family can be audited with `core` alone."""
