"""The kinds of node. Each owns its behaviour, behind the protocol in `base`."""
