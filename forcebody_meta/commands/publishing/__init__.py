"""Publishing to the Hub: the plan, the commits, and the tag and branch of a version."""
