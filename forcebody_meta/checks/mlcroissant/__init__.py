"""The comparison of our records with those of mlcroissant."""
