# What one source for all would cost: the model for all entities, where the guidelines are others.
# `general` has seen LitBank, so run that again with: --domain litbank --model all-entities
name: one-source
domains: [{corpus: friends, pool_words: 24000}, gicoref, mudoco, craft]
model: general
fine_tuning: head
strategies: passages
k: 60
growth: 1
m: all
hours: 16
seeds: 3
pool_words: 40000
ceiling: false
log_models: false
encoding: exact
