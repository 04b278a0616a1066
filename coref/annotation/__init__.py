"""A labelling project: the loop of `coref.active`, with people as its annotators.

`project.Project` is the way in. Its state is a journal of events (`storage`), from which `progress`
works out the answers that count and `backlog` the open tasks. `batches` asks the loop for more.
"""
