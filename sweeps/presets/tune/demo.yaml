# A small real search on the sample dialogues, which are model-written and model-labelled.
name: tune-demo
domains: sample-dialogue
spans: 60
k: 20
seeds: 2
trials: 10
space:
  strategy: [random-ment, ment-ent, joint-ent]
  mention_freedom: {low: 0.25, high: 4, log: true}
