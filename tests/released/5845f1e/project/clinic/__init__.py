"""Monthly statistics on the visits to three clinics."""
