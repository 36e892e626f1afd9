# Read N, at most 3,000,000, and print how many primes there are up to N.
problem_format_version: 2025-09
name: Counting primes
limits:
  time_limit: 2
  memory: 256
