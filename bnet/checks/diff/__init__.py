"""How two models differ in what they mean, however they are written and in whatever format."""
