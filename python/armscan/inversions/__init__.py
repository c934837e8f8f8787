"""Polymorphic inversions: candidates, karyotypes, ends and a verdict; and Asaph's published rule."""
