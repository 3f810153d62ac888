"""From what the user asked for to a plan: the data sets, their splits and the methods to run."""
