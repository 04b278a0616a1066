# The second question of Xia and Van Durme (2022): what does it cost to answer after each sentence?
name: online-inference
domains: [litbank, friends]
systems: [offline, naive-c2f, icoref]
masks: masked/masked
training: true
