# Every strategy on every target domain.
name: strategies
domains: [gum-voyage, gum-court, gum-essay, gum-letter, gum-podcast, gum-academic, gum-fiction,
          gum-vlog, gum-whow, litbank, friends, gicoref, mudoco]
k: 50
m: [1, 5, all]
fine_tuning: adapt
spans: 300
seeds: 5
pool_words: 40000
ceiling: false
encoding: exact
