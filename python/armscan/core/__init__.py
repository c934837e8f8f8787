"""What every stage needs: errors, options, tables, safe outputs, cores and compiled kernels."""
