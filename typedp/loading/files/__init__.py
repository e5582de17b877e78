"""What the table and graph readers share: opening, decoding and splitting files."""
