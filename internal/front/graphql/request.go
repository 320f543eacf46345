package graphql

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/remit/remit/internal/call"
	"github.com/remit/remit/internal/front"
)

// A request is what GraphQL over HTTP carries.
type request struct {
	document, operation string
	variables           map[string]any
	readOnly            bool // it came by GET
}

// members returns the request as the members of a JSON body.
func (q *request) members() call.Args {
	members := call.Args{"query": q.document}
	if q.operation != "" {
		members["operationName"] = q.operation
	}
	if len(q.variables) > 0 {
		members["variables"] = q.variables
	}
	return members
}

func readRequest(r *http.Request, body []byte) (*request, error) {
	var members map[string]any
	var err error
	switch {
	case r.URL.Path != "" && r.URL.Path != "/" && r.URL.Path != "/graphql":
		err = statusError{http.StatusNotFound, errors.New("a GraphQL API has nothing at that path")}
	case r.Header.Get("Upgrade") == "websocket":
		err = errors.New("it opens a WebSocket, and subscriptions are not supported")
	case r.Method == http.MethodGet && len(body) == 0:
		members, err = readQuery(r.URL.RawQuery)
	case r.Method != http.MethodPost:
		err = statusError{http.StatusMethodNotAllowed, errors.New("it must be a POST, or a GET with no body")}
	default:
		members, err = readBody(r, body)
	}
	if err != nil {
		return nil, err
	}
	q := &request{readOnly: r.Method == http.MethodGet}
	return q, q.fill(members)
}

func readQuery(raw string) (map[string]any, error) {
	values, err := url.ParseQuery(raw)
	if err != nil {
		return nil, fmt.Errorf("its URL's query is malformed: %w", err)
	}
	members := map[string]any{}
	for name, texts := range values {
		if members[name] = texts[0]; len(texts) > 1 {
			return nil, fmt.Errorf("its URL repeats %.40q", name)
		}
		if name == "variables" || name == "extensions" {
			decoded, err := call.ParseArgs([]byte(texts[0]))
			if err != nil {
				return nil, fmt.Errorf("its %s cannot be read: %w", name, err)
			}
			members[name] = map[string]any(decoded)
		}
	}
	return members, nil
}

func readBody(r *http.Request, body []byte) (map[string]any, error) {
	media, _, err := front.BodyType(r.Header)
	switch {
	case err != nil:
	case media == "multipart/form-data":
		err = errors.New("file uploads are not supported")
	case media != jsonMedia && media != "application/graphql":
		err = fmt.Errorf("its body must be %s or application/graphql", jsonMedia)
	}
	if err != nil {
		return nil, statusError{http.StatusUnsupportedMediaType, err}
	}
	if media != jsonMedia {
		members, err := readQuery(r.URL.RawQuery)
		if err == nil && members["query"] != nil {
			return nil, errors.New("it has a document in both its URL and its body")
		} else if err == nil {
			members["query"] = string(body)
		}
		return members, err
	}
	value, err := call.ParseJSON(body)
	if err != nil {
		return nil, fmt.Errorf("its body is not JSON that reads one way: %w", err)
	}
	members, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("its body is not one JSON object; batches are not supported, so send each operation alone")
	}
	return members, nil
}

// fill reads the members of a request. Its extensions are not judged, and so are not forwarded.
func (q *request) fill(members map[string]any) error {
	for name, value := range members {
		var ok bool
		switch name {
		case "query":
			q.document, ok = value.(string)
		case "operationName":
			q.operation, ok = value.(string)
		case "variables":
			q.variables, ok = value.(map[string]any)
		case "extensions":
			_, ok = value.(map[string]any)
		case "id", "documentId", "doc_id":
			return errPersisted
		default:
			return fmt.Errorf("it has %.40q, which is no part of a GraphQL request", name)
		}
		if !ok && value != nil {
			return fmt.Errorf("its %s has the wrong type", name)
		}
	}
	extensions, _ := members["extensions"].(map[string]any)
	switch {
	case q.document == "" && extensions["persistedQuery"] != nil:
		return errPersisted
	case q.document == "":
		return errors.New("it has no query")
	case !utf8.ValidString(q.document), !utf8.ValidString(q.operation):
		return errors.New("it is not UTF-8")
	case strings.ContainsFunc(strings.ReplaceAll(q.document, "\r\n", "\n"), mayEndLine):
		return errors.New("its document has a control character or an unusual line break; write that as an escape")
	}
	return nil
}

var errPersisted = errors.New("persisted queries are not supported, since Remit must see the document; send it as query")

// mayEndLine reports whether some parsers would end a comment at a character, and others not.
func mayEndLine(r rune) bool {
	return r < ' ' && r != '\n' && r != '\t' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}
