"""What a system is: extractors, back ends, normalisation and a fusion. Stages and saved systems share these objects."""
