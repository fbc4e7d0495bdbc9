"""The feed's speed beside a peer, then patients' pages and erasure on a large database."""

from benchmarks.feed.large_database import at_scale
from benchmarks.feed.throughput import compare

if __name__ == "__main__":
    compare()
    at_scale()
