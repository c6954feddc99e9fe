"""Object stores. Each process finds its own credentials, and none is ever passed on or shown."""
