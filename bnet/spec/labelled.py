from bnet.spec.python_data import from_data as from_data  # TRANSITIONAL
