"""The one table reader, shared by every verb."""
