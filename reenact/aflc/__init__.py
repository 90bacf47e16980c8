"""The Any-to-one Face Landmarks Map Converter: source landmarks in, target landmarks out."""
