package target

import (
	"bytes"
	"encoding/pem"
	"io"
	"path"
	"strings"
)

// maxPEM is the size of the largest PEM file that is looked into. A bundle of root certificates is a quarter of it.
const maxPEM = 1 << 20

// holdsCredentials is isCredential, except that a PEM file on this disk is known by what is in it.
func (s *Scope) holdsCredentials(name string) bool {
	if s.FS == nil || !strings.EqualFold(path.Ext(name), ".pem") {
		return s.isCredential(name)
	}
	data := s.readPEM(name)
	return bytes.Contains(data, []byte("PRIVATE KEY")) || IsCredential(name) && !onlyCertificates(data)
}

// readPEM returns a small regular file's contents, or nil.
func (s *Scope) readPEM(name string) []byte {
	if info, err := s.FS.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxPEM {
		return nil
	}
	file, err := s.FS.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxPEM))
	if err != nil {
		return nil
	}
	return data
}

// onlyCertificates reports whether data holds certificates and nothing else.
func onlyCertificates(data []byte) bool {
	const begin = "-----BEGIN CERTIFICATE-----"
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	for bytes.HasPrefix(data, []byte(begin)) {
		block, rest := pem.Decode(data)
		// Decode passes over a block that it cannot read.
		if block == nil || bytes.Count(data[:len(data)-len(rest)], []byte("-----BEGIN")) > 1 {
			return false
		}
		if data = bytes.TrimSpace(rest); len(data) == 0 {
			return true
		}
	}
	return false
}
