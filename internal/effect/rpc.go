package effect

import (
	"slices"
	"strings"

	"github.com/remit/remit/internal/call"
)

// readToolName reads a gRPC method by its own name. Its service, such as Search or Deploy, never gives the verb, and
// only says what a bare verb acts on: Secrets/Get.
func readToolName(name string, described sense) meaning {
	service, method, ok := call.SplitMethod(name)
	if !ok {
		return readName(joinPhrases(split(name)), described)
	}
	m := readName(joinPhrases(split(method)), described)
	if m.word == "" || len(m.words) > 1 {
		return m
	}
	named := m
	named.object = slices.DeleteFunc(split(service[strings.LastIndexByte(service, '.')+1:]), func(word string) bool { return word == "service" })
	if named.words = slices.Concat(m.words, named.object); named.drafts() {
		return m
	}
	return named
}
