"""Computing a plan: estimating its cost, running it on workers, and storing what they return."""
