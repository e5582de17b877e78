"""Files and frames, into tables and graphs."""
