"""Counts made-up words in a dictionary."""
counts = {}
state = 1
for _ in range(150000):
    state = state * 48271 % 2147483647
    word = str(state % 5000)
    counts[word] = counts.get(word, 0) + 1
print("unlikely" if len(counts) == 42 else "done")
