"""A LeRobot dataset: what its `meta` folder says of the episodes, and where their frames really lie."""
