"""Simulate the null statistic and take its quantile."""
