"""The Any-to-one Face Landmarks Map Converter: a reading of the source in, the target's `Motion` out."""
