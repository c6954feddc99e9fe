"""Our own reader of Croissant 1.0 and 1.1: from fields' sources and files to a table for each record set."""
