"""Rules on files and their structure."""
