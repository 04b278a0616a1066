# Chooses LitBank's rollback on its dev set. It shares its model with systems.yaml.
name: online-dev
domains: litbank
evaluate_on: dev
systems: icoref
masks: masked/masked
rollback: [0, 5, 10]
model: ontonotes-rules
training: {epochs: 4}
timed_documents: 1
