"""Names of models that are no longer shipped, which stored specs and projects may still hold."""

SUCCESSORS = {"ontogum-icoref": "ontonotes-rules"}
"""Each successor was trained on the same texts, under the same guidelines."""
