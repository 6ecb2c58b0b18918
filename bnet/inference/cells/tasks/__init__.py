"""The tasks. Other packages reach a module here as `cells.posteriors`, which imports it late.

- `posteriors`: posteriors, summaries and P(evidence). `conditioning` says where they need cells.
- `batches`: many cases at once, for prediction and for EM.
- `finding_effects`: findings added or left out one at a time, for `trace` and `impact`.
- `delegated`: the tasks that the method "tables" does for us, once there are cells.
- `likelihood_weighting`: weighted cases, drawn with no cells.
- `tabulate`: laws as tables over bins. `bin_loss` checks what a network loses by that.
- `fixed`: tables on fixed cells, for the offline page.
"""
