"""Merged tables, browser tracks, figures and the page, made from the result files of the other stages."""
