from bnet.spec.sections.queries import KEYS as KEYS  # TRANSITIONAL
