//! Secrets under AES-256-GCM.
