"""Questions about a study, one to a file. `registry` lists them."""
