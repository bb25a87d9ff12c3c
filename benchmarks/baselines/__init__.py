"""The networks that the papers compare with, as slim as ours."""
