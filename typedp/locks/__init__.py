"""`typedp.lock`: what a check proved, as a file to review, and the refusal of runs that differ from it."""
