# Mock catalogs with known truth.
