package shell

import (
	"crypto/sha256"
	"encoding/hex"
	"io"

	"github.com/remit/remit/internal/call"
)

// maxScript bounds the bytes that one call digests.
const maxScript = 16 << 20

// bindScript records a file that the command runs, with its digest, so that an approval lapses if it changes.
func (c *command) bindScript(w word) {
	place, known := c.locate(c.state, w)
	if !known {
		c.doubt("which script " + brief(w.text, 60) + " is cannot be known before the command runs")
		return
	}
	guard := c.scope.Read(place)
	c.scope.GuardChange(&guard, place)
	if place.Info == nil || !place.Info.Mode().IsRegular() || guard.Has(call.Remit) || place.Doubt != "" {
		return
	}
	name := place.Paths[0]
	if c.digests[name] == "" {
		if c.hashed += place.Info.Size(); c.hashed > maxScript {
			c.unbound = true
			return
		}
		if c.digests == nil {
			c.digests = map[string]string{}
		}
		c.digests[name] = c.digest(name)
	}
	if digest := c.digests[name]; digest != "" {
		c.scripts = append(c.scripts, call.Script{Path: name, SHA256: digest})
	}
}

// digest returns "" for a file that cannot be read, and so cannot be run either.
func (a *analysis) digest(name string) string {
	file, err := a.scope.FS.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, io.LimitReader(file, maxScript)); err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}
