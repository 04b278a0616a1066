# What do 300 labels buy a live system? Each trial's final model also runs online, at each rollback.
domains: litbank
strategies: [random-ment, ment-ent]
rollback: [0, 2, 5, 10]
