"""Figures. Each is drawn from result files alone; `gallery` lists them with their captions."""
