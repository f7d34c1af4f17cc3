"""The benchmark behind docs/performance.md. Start it with scripts/bench."""
