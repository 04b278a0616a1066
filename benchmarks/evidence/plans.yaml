# The plans that did best on dev data, and the baselines, from the source for each domain's guidelines.
name: plans
domains: [gum-voyage, litbank, {corpus: friends, pool_words: 24000}, gicoref, mudoco, gum-court, gum-essay,
          gum-letter, gum-podcast, gum-academic, gum-fiction, gum-vlog, gum-whow, craft]
model: default
fine_tuning: head
strategies: [passages, random-passages, whole-doc, ment-ent]
k: 60
growth: 1
m: all
hours: 16
seeds: 5
pool_words: 40000
ceiling: false
log_models: false
encoding: exact
