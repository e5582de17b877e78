"""Running counts under continual observation."""
