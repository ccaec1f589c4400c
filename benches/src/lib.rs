//! Ferrule's benchmarks.
