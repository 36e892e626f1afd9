# Counts 1 as a prime.
print(sum(all(n % d for d in range(2, int(n**0.5) + 1)) for n in range(1, int(input()) + 1)))
