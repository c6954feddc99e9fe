"""Rules on secrets, personal data and anonymity."""
