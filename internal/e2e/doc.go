// Package e2e has only tests. They drive the built binary through real pipes,
// against stand-in CLIs or, with the build tag live, the pinned real ones.
package e2e
