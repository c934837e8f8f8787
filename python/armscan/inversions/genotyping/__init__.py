"""From candidates to events, with their ends and each sample's karyotype."""
