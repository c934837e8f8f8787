"""The ingest stage, which builds a store from the blocks that the formats yield."""
