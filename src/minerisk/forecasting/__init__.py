"""Forecasting one sensor of a log from the recent past of all of them. Arrays only."""
