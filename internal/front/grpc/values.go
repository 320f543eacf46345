package grpc

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// The well-known types that JSON shows as something other than their fields. The wrappers of scalars are more.
const (
	anyType       = "google.protobuf.Any"
	structType    = "google.protobuf.Struct"
	valueType     = "google.protobuf.Value"
	listType      = "google.protobuf.ListValue"
	timestampType = "google.protobuf.Timestamp"
)

func wireType(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	default:
		return protowire.VarintType
	}
}

// scalar returns a field's value, and whether the field's type holds exactly that.
func scalar(field protoreflect.FieldDescriptor, r record) (value any, exact bool) {
	signed := int64(r.bits)
	switch field.Kind() {
	case protoreflect.StringKind:
		return string(r.bytes), utf8.Valid(r.bytes)
	case protoreflect.BytesKind:
		return asText(r.bytes), true
	case protoreflect.BoolKind:
		return r.bits != 0, r.bits <= 1
	case protoreflect.EnumKind:
		if named := field.Enum().Values().ByNumber(protoreflect.EnumNumber(signed)); named != nil {
			return string(named.Name()), signed == int64(int32(signed))
		}
		return integer(signed), false
	case protoreflect.FloatKind:
		return float(float64(math.Float32frombits(uint32(r.bits))), 32), true
	case protoreflect.DoubleKind:
		return float(math.Float64frombits(r.bits), 64), true
	case protoreflect.Int32Kind:
		return integer(signed), signed == int64(int32(signed))
	case protoreflect.Sfixed32Kind:
		return integer(int64(int32(signed))), true
	case protoreflect.Int64Kind, protoreflect.Sfixed64Kind:
		return integer(signed), true
	case protoreflect.Sint32Kind, protoreflect.Sint64Kind:
		return integer(protowire.DecodeZigZag(r.bits)), field.Kind() == protoreflect.Sint64Kind || r.bits <= math.MaxUint32
	default:
		return json.Number(strconv.FormatUint(r.bits, 10)), field.Kind() != protoreflect.Uint32Kind || r.bits <= math.MaxUint32
	}
}

func integer(n int64) json.Number { return json.Number(strconv.FormatInt(n, 10)) }

// float spells out the values for which JSON has no number.
func float(f float64, bits int) any {
	digits, err := json.Marshal(f)
	if bits == 32 {
		digits, err = json.Marshal(float32(f))
	}
	if err != nil {
		return strconv.FormatFloat(f, 'g', -1, bits)
	}
	return json.Number(digits)
}

// hasTellingDefault reports whether leaving a field out chooses something, and is not just saying nothing.
func hasTellingDefault(field protoreflect.FieldDescriptor) bool {
	if oneof := field.ContainingOneof(); field.IsList() || oneof != nil && !oneof.IsSynthetic() {
		return false
	}
	if field.Enum() == nil {
		return field.HasDefault()
	}
	name, _ := defaultOf(field).(string)
	return name != "" && !strings.HasSuffix(name, "UNSPECIFIED") && !strings.HasSuffix(name, "UNKNOWN")
}

func defaultOf(field protoreflect.FieldDescriptor) any {
	if shape := field.Message(); shape != nil {
		return simplify(shape, map[string]any{})
	}
	switch preset := field.Default().Interface().(type) {
	case protoreflect.EnumNumber:
		name, _ := scalar(field, record{bits: uint64(preset)})
		return name
	case []byte:
		return asText(preset)
	case float32:
		return float(float64(preset), 32)
	case float64:
		return float(preset, 64)
	case string, bool:
		return preset
	default:
		return json.Number(field.Default().String())
	}
}

// isOpenObject reports whether a type is shown as an object whose keys its descriptor does not give.
func isOpenObject(shape protoreflect.MessageDescriptor) bool {
	return shape.FullName() == anyType || shape.FullName() == structType
}

// wrapped returns the field of a type such as StringValue, which stands for its one scalar, or nil.
func wrapped(shape protoreflect.MessageDescriptor) protoreflect.FieldDescriptor {
	if shape.FullName().Parent() != "google.protobuf" || !strings.HasSuffix(string(shape.Name()), "Value") || shape.Fields().Len() != 1 {
		return nil
	}
	if field := shape.Fields().ByName("value"); field != nil && field.Message() == nil && !field.IsList() {
		return field
	}
	return nil
}

// simplify gives a well-known type its usual JSON form, so that a wrapped path or a Struct's SQL is found by name.
func simplify(shape protoreflect.MessageDescriptor, object map[string]any) any {
	member := func(name string, absent any) any {
		if value, set := object[name]; set {
			return value
		}
		return absent
	}
	switch shape.FullName() {
	case structType:
		return member("fields", object)
	case listType:
		return member("values", []any{})
	case valueType:
		delete(object, "null_value")
		for _, value := range object {
			return value
		}
		return nil
	case timestampType:
		return timestamp(object)
	}
	if field := wrapped(shape); field != nil {
		return member("value", defaultOf(field))
	}
	return object
}

// timestamp leaves a time that is out of range as its fields.
func timestamp(object map[string]any) any {
	const earliest, latest = -62135596800, 253402300799 // the years 1 to 9999
	number := func(name string) int64 {
		digits, _ := object[name].(json.Number)
		n, _ := digits.Int64() // absent is zero
		return n
	}
	seconds, nanos := number("seconds"), number("nanos")
	if seconds < earliest || seconds > latest || nanos < 0 || nanos >= int64(time.Second) {
		return object
	}
	return time.Unix(seconds, nanos).UTC().Format(time.RFC3339Nano)
}
