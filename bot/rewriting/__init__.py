"""The pointer rewriter, which makes a follow-up stand alone."""
