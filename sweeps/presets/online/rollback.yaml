# The third question of Xia and Van Durme (2022): can rollback recover from early mistakes?
name: online-rollback
domains: [litbank, friends]
systems: [offline, icoref]
masks: masked/masked
rollback: [0, 2, 5, 10]
training: true
