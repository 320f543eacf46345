package grpc

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/remit/remit/internal/call"
)

const (
	// maxNesting keeps a message within call.MaxDepth, though each level may be an object in an array.
	maxNesting = 90
	// maxValues bounds memory, since one byte on the wire can be a whole value.
	maxValues = 2_000_000
	// strayKey holds the parts of a result that its descriptor does not account for. No field can have this name.
	strayKey = "@undeclared"
)

var (
	errTooDeep = fmt.Errorf("it is nested past the limit of %d messages", maxNesting)
	errTooMany = fmt.Errorf("it holds more than the limit of %d values", maxValues)
)

func isLimit(err error) bool { return errors.Is(err, errTooDeep) || errors.Is(err, errTooMany) }

// A decoder turns protobuf into the values that call.Args holds. It reads the wire itself, because a library's
// parser settles in silence just the conflicts that another parser might settle the other way.
type decoder struct {
	types *catalog
	// lenient is for results. What would be an error is kept as text, so that it is still inspected.
	lenient bool
	depth   int
	values  int
}

// arguments decodes a request, and refuses any that could be read in two ways or only in part.
func (c *catalog) arguments(shape protoreflect.MessageDescriptor, message []byte) (call.Args, error) {
	d := &decoder{types: c}
	if !isOpenObject(shape) {
		return d.object(shape, message)
	}
	value, err := d.message(shape, message)
	object, _ := value.(map[string]any)
	return object, err
}

// result decodes what an upstream has sent, for inspection. It fails only past a limit.
func (c *catalog) result(shape protoreflect.MessageDescriptor, message []byte) (any, error) {
	return (&decoder{types: c, lenient: true}).message(shape, message)
}

func (d *decoder) message(shape protoreflect.MessageDescriptor, message []byte) (any, error) {
	object, err := d.object(shape, message)
	switch {
	case err != nil:
		return nil, err
	case shape.FullName() == anyType:
		return d.unpack(object)
	case object[strayKey] != nil:
		return object, nil
	}
	return simplify(shape, object), nil
}

func (d *decoder) object(shape protoreflect.MessageDescriptor, message []byte) (map[string]any, error) {
	d.depth++
	defer func() { d.depth-- }()
	if d.depth > maxNesting {
		return nil, errTooDeep
	}
	object := map[string]any{}
	for r, err := range records(message) {
		if err == nil {
			err = d.field(object, shape, r)
		}
		if err != nil && d.lenient && !isLimit(err) {
			err = d.keepStray(object, r.bytes)
		}
		if err != nil {
			return nil, err
		}
	}
	d.addDefaults(object, shape)
	return object, nil
}

func (d *decoder) field(object map[string]any, shape protoreflect.MessageDescriptor, r record) error {
	field := shape.Fields().ByNumber(r.number)
	if field == nil {
		return fmt.Errorf("%s has no field %d", shape.FullName(), r.number)
	}
	name := string(field.Name())
	switch {
	case field.IsMap():
		return d.addEntry(object, field, r)
	case field.IsList():
		list, _ := object[name].([]any)
		list, err := d.appendItems(list, field, r)
		if len(list) > 0 {
			object[name] = list
		}
		return err
	}
	if err := checkUnset(object, field); err != nil {
		return err
	}
	value, err := d.value(field, r)
	if err == nil {
		object[name] = value
	}
	return err
}

func checkUnset(object map[string]any, field protoreflect.FieldDescriptor) error {
	if _, set := object[string(field.Name())]; set {
		return fmt.Errorf("%s is given twice", field.FullName())
	}
	if oneof := field.ContainingOneof(); oneof != nil {
		for i := range oneof.Fields().Len() {
			rival := oneof.Fields().Get(i)
			if _, set := object[string(rival.Name())]; set {
				return fmt.Errorf("%s takes one field, but has both %s and %s", oneof.FullName(), rival.Name(), field.Name())
			}
		}
	}
	return nil
}

func (d *decoder) addEntry(object map[string]any, field protoreflect.FieldDescriptor, r record) error {
	decoded, err := d.value(field, r)
	if err != nil {
		return err
	}
	entry, _ := decoded.(map[string]any)
	entries, _ := object[string(field.Name())].(map[string]any)
	if entries == nil {
		entries = map[string]any{}
		object[string(field.Name())] = entries
	}
	key := call.Text(entry["key"])
	if _, taken := entries[key]; taken || entry[strayKey] != nil {
		return fmt.Errorf("%s has the same key twice", field.FullName())
	}
	entries[key] = entry["value"]
	return nil
}

// appendItems takes numbers packed or not, as every parser must.
func (d *decoder) appendItems(list []any, field protoreflect.FieldDescriptor, r record) ([]any, error) {
	kind := wireType(field.Kind())
	if r.kind != protowire.BytesType || kind == protowire.BytesType || kind == protowire.StartGroupType {
		value, err := d.value(field, r)
		if err != nil {
			return list, err
		}
		return append(list, value), nil
	}
	for packed := r.bytes; len(packed) > 0; {
		item := record{kind: kind}
		size := item.consume(packed)
		if size < 0 {
			return list, errMalformed
		}
		value, err := d.value(field, item)
		if err != nil {
			return list, err
		}
		list, packed = append(list, value), packed[size:]
	}
	return list, nil
}

func (d *decoder) value(field protoreflect.FieldDescriptor, r record) (any, error) {
	if d.values++; d.values > maxValues {
		return nil, errTooMany
	}
	if r.kind != wireType(field.Kind()) {
		return nil, fmt.Errorf("%s is not encoded as a %s", field.FullName(), field.Kind())
	}
	switch {
	case field.Message() != nil:
		return d.message(field.Message(), r.bytes)
	case field.FullName() == anyType+".value":
		return r.bytes, nil // for unpack
	case field.Kind() == protoreflect.BytesKind && d.lenient:
		return readable(r.bytes), nil
	}
	value, exact := scalar(field, r)
	if !exact && !d.lenient {
		return nil, fmt.Errorf("%s has a value that its type, %s, does not allow", field.FullName(), field.Kind())
	}
	return value, nil
}

// addDefaults fills in the absent fields that still say something: an enum whose zero is DELETE is never on the wire.
func (d *decoder) addDefaults(object map[string]any, shape protoreflect.MessageDescriptor) {
	if d.lenient && !shape.IsMapEntry() {
		return
	}
	for i := range shape.Fields().Len() {
		field := shape.Fields().Get(i)
		if _, set := object[string(field.Name())]; !set && (shape.IsMapEntry() || hasTellingDefault(field)) {
			object[string(field.Name())] = defaultOf(field)
			d.values++
		}
	}
}

// unpack puts the fields of the message that an Any holds in the place of its bytes.
func (d *decoder) unpack(object map[string]any) (any, error) {
	if len(object) == 0 {
		return object, nil
	}
	url, _ := object["type_url"].(string)
	content, _ := object["value"].([]byte)
	delete(object, "type_url")
	delete(object, "value")
	object["@type"] = url
	shape := d.types.messageNamed(url[strings.LastIndexByte(url, '/')+1:])
	if d.lenient && (shape == nil || object[strayKey] != nil) {
		return object, d.keepStray(object, content)
	}
	if shape == nil {
		return nil, fmt.Errorf("an Any holds a %.200q, which the upstream's descriptors do not define", url)
	}
	d.depth++
	defer func() { d.depth-- }()
	value, err := d.message(shape, content)
	if fields, ok := value.(map[string]any); ok && err == nil && simpleSchema(shape) == nil {
		fields["@type"] = url
		return fields, nil
	}
	object["value"] = value
	return object, err
}

// keepStray keeps bytes of no known type as text. They may be a message, whose tags and lengths would run into its
// strings and hide a credential's shape, so what look like its fields are also kept apart.
func (d *decoder) keepStray(object map[string]any, data []byte) error {
	const levels, bytesPerValue = 6, 64
	texts, _ := object[strayKey].([]any)
	var keep func(piece []byte, level int)
	keep = func(piece []byte, level int) {
		if d.values += 1 + len(piece)/bytesPerValue; d.values > maxValues || len(piece) == 0 {
			return
		}
		texts = append(texts, readable(piece))
		for r, err := range records(piece) {
			if err == nil && len(r.bytes) > 0 && level < levels {
				keep(r.bytes, level+1)
			}
		}
	}
	if keep(data, 1); d.values > maxValues {
		return errTooMany
	}
	if len(texts) > 0 {
		object[strayKey] = texts
	}
	return nil
}
