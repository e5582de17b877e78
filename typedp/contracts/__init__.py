"""What a signature states, and what follows from a call. Pure Python, run by the runtime and the plugin alike."""
