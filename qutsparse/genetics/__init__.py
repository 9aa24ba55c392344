"""Fine-mapping from z-scores and linkage disequilibrium (LD), where there are no rows."""
