"""A checked network as frozen data: its nodes, their kinds and domains, and evidence on them."""
