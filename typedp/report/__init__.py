"""The release report, and results as text and as JSON data."""
