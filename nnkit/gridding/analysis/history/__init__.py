"""Missing reports, filled from their stations' histories."""
