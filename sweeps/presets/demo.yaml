# A small real sweep on the sample corpus, which is model-written and model-labelled.
# The budget is in hours, since a label in a passage takes half as long as one asked for alone.
domains: [sample-quiz, sample-dialogue]
strategies: [random-ment, joint-ent, random-passages, passages]
k: 20
growth: 1
m: 5
hours: 0.5
seeds: 2
