"""Forecasting the coming reviews: who will write, what each will say, and how far off that is likely to be."""
