package front

import (
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"
)

// BodyType returns the media type of a request's body, and its options. It refuses a body that the upstream would
// decode into something other than the bytes that are judged.
func BodyType(header http.Header) (media string, options map[string]string, err error) {
	if coding := strings.Join(header.Values("Content-Encoding"), ","); coding != "" && !strings.EqualFold(coding, "identity") {
		return "", nil, errors.New("its body is compressed; send it plain")
	}
	types := header.Values("Content-Type")
	if len(types) != 1 {
		return "", nil, errors.New("its body needs one Content-Type")
	}
	if media, options, err = mime.ParseMediaType(types[0]); err != nil || !strings.Contains(media, "/") {
		return "", nil, fmt.Errorf("its Content-Type %.60q is malformed", types[0])
	}
	if charset := strings.ToLower(options["charset"]); charset != "" && charset != "utf-8" && charset != "utf8" && charset != "us-ascii" {
		return "", nil, fmt.Errorf("its body is in the charset %.20q; send UTF-8", charset)
	}
	return media, options, nil
}
