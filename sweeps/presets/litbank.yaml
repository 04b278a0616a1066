# Every strategy on LitBank's full pool, at three limits on reading.
domains: litbank
k: 50
m: [1, 5, all]
spans: 300
seeds: 5
