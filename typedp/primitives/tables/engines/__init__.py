"""The engines that hold rows. Each is loaded by name when it is first needed, which keeps it from mypy."""
