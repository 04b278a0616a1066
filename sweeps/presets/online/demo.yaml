# A small real sweep on the sample dialogues, which are model-written and model-labelled.
name: online-demo
domains: sample-dialogue
rollback: [0, 3]
evaluation_documents: 4
timed_documents: 2
timed_prefixes: 10
