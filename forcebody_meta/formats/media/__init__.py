"""Images, sound and scans."""
