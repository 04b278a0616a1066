# A small real sweep on the sample corpus, which is model-written and model-labelled.
domains: [sample-quiz, sample-dialogue]
strategies: [random, random-ment, ment-ent, joint-ent]
k: 20
m: 5
spans: 60
seeds: 2
