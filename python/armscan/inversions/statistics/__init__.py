"""Functions of arrays of calls, which the steps of the method share."""
