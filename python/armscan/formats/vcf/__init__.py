"""VCF text, read by a compiled decoder."""
