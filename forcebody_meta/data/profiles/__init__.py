"""One pass over the values of recordings and tables. Rules, figures and pictures all read what it leaves."""
