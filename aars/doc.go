// Package aars is the vocabulary of the Agent Action Rights Spectrum (AARS), version 0.1: the words for what
// a tool call does, the manifests that grant rights over those words, and the receipts that record decisions.
//
// AARS is a research draft by Neo.K / EveMissLab, and its terms may change. This package decides nothing and
// depends only on the standard library.
//
// Graded terms are ordered from least to most consequential, with "unknown" last, so that an unknown value
// exceeds every maximum. Their text form is the draft's spelling, and reading any other text is an error.
package aars

// Version is the revision of the draft that this package follows.
const Version = "0.1"
