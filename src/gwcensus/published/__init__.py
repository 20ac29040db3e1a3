"""Published catalogs, and the event tables that `gwcensus import` makes of them."""
