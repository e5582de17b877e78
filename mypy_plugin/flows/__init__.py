"""Where raw data and clock readings flow in the whole program, read from its source."""
