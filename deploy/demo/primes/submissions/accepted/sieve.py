limit = int(input())
prime = bytearray([0, 0] + [1] * (limit - 1))
for n in range(2, int(limit**0.5) + 1):
    if prime[n]:
        prime[n * n::n] = bytes(len(range(n * n, limit + 1, n)))
print(prime.count(1))
