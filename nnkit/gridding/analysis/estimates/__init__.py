"""From a fitted surface to what the user asked for, and its checks."""
