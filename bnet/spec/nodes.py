from bnet.spec.sections.nodes import node_keys  # TRANSITIONAL

KEYS = node_keys()
