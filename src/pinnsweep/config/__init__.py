"""What users write, checked strictly. Light enough to import while planning."""
