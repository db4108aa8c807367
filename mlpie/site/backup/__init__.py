"""One archive of the database and the files, which any later release can restore."""
