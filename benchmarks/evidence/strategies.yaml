# Every strategy on every target domain.
name: strategies
domains: [gum-voyage, gum-court, gum-essay, gum-letter, gum-podcast, gum-academic, gum-fiction,
          gum-vlog, gum-whow, litbank, friends, gicoref, mudoco]
strategies: [random, random-ment, ment-ent, clust-ent, cond-ent, joint-ent, li-clust-ent, whole-doc]
k: 50
m: [1, 5, all]
model: ontonotes-rules
fine_tuning: adapt
spans: 300
seeds: 5
pool_words: 40000
ceiling: false
encoding: exact
