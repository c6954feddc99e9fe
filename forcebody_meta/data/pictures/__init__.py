"""Charts as SVG text, and thumbnails. Equal values give equal bytes."""
