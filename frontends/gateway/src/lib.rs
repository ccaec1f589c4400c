//! Ferrule's daemon and control API.
