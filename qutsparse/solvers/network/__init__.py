"""The constrained network, fitted by proximal descent from many starts."""
