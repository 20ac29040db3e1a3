"""Mock catalogs with known truth, and the calibration that they measure."""
