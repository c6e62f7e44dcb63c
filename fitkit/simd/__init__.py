"""How a kernel that is written for one learner runs on many. Nothing here is about learning."""
