"""Ready-made analyses. They use the public API alone, and the checker verifies each one under both units."""
