"""Pictures. A `scene` knows no evidence, and `beliefs` no sizes. The explorer shares both."""
