"""Rules on values. They read profiles, compare like with like, and group the findings that have one cause."""
