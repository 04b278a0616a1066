# How best to ask for 300 spans of LitBank, and to learn from them.
name: tune-litbank
domains: litbank
pool_words: 40000
ceiling: false
spans: 300
seeds: 2
trials: 30
space:
  strategy: [random-ment, ment-ent, cond-ent, joint-ent]
  k: [25, 50, 100]
  m: [1, 5, all]
  mention_freedom: {low: 0.1, high: 10, log: true}
  link_freedom: {low: 0.1, high: 30, log: true}
