"""How the people's measures would vary from one sample to the next. No model has a say in it."""
