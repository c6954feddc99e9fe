"""Rules on the Croissant file and the card."""
