"""From the times of the reports to the times that are mapped."""
