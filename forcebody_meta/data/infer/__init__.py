"""What the values say where nothing is declared."""
