"""Each figure is described once, as SVG, which resvg also draws as PNG."""
