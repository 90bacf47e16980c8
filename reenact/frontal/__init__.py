"""TP-GAN and LFMTP-GAN: a face seen from the side in, the same face from the front out."""
