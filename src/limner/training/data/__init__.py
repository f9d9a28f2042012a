"""What the networks learn from: pictures, samples, and drawn and rendered heads."""
