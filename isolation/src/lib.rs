//! Starts a child process apart from its host, and stops its whole tree.
