package secret

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// MaskValue masks decoded JSON. Besides the secrets that Mask finds in strings
// and keys, it masks whole values that a key marks as secret, also in pairs
// such as {"name": "DB_PASSWORD", "value": ...} and ["--token", ...].
//
// The value is never modified. The result shares its unchanged parts.
func MaskValue(value any) any {
	masked, _ := maskValue(value, meaning{})
	return masked
}

func maskValue(value any, key meaning) (masked any, changed bool) {
	switch v := value.(type) {
	case string:
		if v != marker && key.covers(v) {
			return marker, true
		}
		if text := Mask(v); text != v {
			return text, true
		}
	case json.Number:
		if key.covers(string(v)) {
			return marker, true
		}
	case []any:
		if list := maskList(v, key); list != nil {
			return list, true
		}
	case map[string]any:
		if object := maskObject(v, key); object != nil {
			return object, true
		}
	}
	return value, false
}

// covers reports whether the whole of a field's value is secret.
func (key meaning) covers(value string) bool {
	if key.kind == "" || isPlaceholder(value) || isLocation(value) {
		return false
	}
	if _, command, ok := strings.Cut(value, "$("); ok && strings.Contains(command, ")") {
		return false // an approver must see it
	}
	// Short words under a vague key are choices: "token": "USDC", "auth": "basic".
	return !key.vague || len(value) >= 8 || !letter.all(value) && !digit.all(value)
}

// maskList returns a masked copy, or nil if there is nothing to mask.
func maskList(list []any, key meaning) (masked []any) {
	for i, item := range list {
		itemKey := key
		if i > 0 && key.kind == "" {
			itemKey = flagMeaning(list[i-1], item)
		}
		if item, changed := maskValue(item, itemKey); changed {
			if masked == nil {
				masked = slices.Clone(list)
			}
			masked[i] = item
		}
	}
	return masked
}

// flagMeaning returns what one word of a command line says of the next.
func flagMeaning(previous, item any) meaning {
	flag, _ := previous.(string)
	word, _ := item.(string)
	if !strings.HasPrefix(flag, "--") || !urlSafe.all(flag) || strings.HasPrefix(word, "-") || wordEnd(word, 0, len(word)) < len(word) {
		return meaning{}
	}
	return meaningOf(flag)
}

// maskObject returns a masked copy, or nil if there is nothing to mask.
func maskObject(object map[string]any, key meaning) (masked map[string]any) {
	var secretNames []string
	for name, field := range object {
		field, changed := maskValue(field, fieldMeaning(object, name, key))
		if Mask(name) != name {
			secretNames, changed = append(secretNames, name), true
		}
		if changed {
			if masked == nil {
				masked = maps.Clone(object)
			}
			masked[name] = field
		}
	}
	maskNames(masked, secretNames)
	return masked
}

// fieldMeaning returns what is known of a field. One called "value" takes its
// meaning from the field that names it, or else from the key of its object.
func fieldMeaning(object map[string]any, name string, outer meaning) meaning {
	if !strings.EqualFold(name, "value") {
		return meaningOf(name)
	}
	for _, label := range [...]string{"name", "Name", "key", "Key"} {
		if text, ok := object[label].(string); ok && SecretKey(text) {
			return meaningOf(text)
		}
	}
	return outer
}

// maskNames renames fields, numbering those that would collide so that none is lost.
func maskNames(object map[string]any, names []string) {
	slices.Sort(names)
	count := 1
	for _, name := range names {
		base := Mask(name)
		unique := base
		for _, taken := object[unique]; taken; _, taken = object[unique] {
			count++
			unique = base + " " + strconv.Itoa(count)
		}
		object[unique] = object[name]
		delete(object, name)
	}
}
