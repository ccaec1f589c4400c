//! Fixture servers and helpers for testing Ferrule.
