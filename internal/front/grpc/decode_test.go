package grpc

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	_ "google.golang.org/protobuf/types/known/structpb"
	_ "google.golang.org/protobuf/types/known/timestamppb"
	_ "google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/remit/remit/internal/call"
	jsonschema "github.com/remit/remit/internal/schema"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shopMethod(t testing.TB, name string) *method {
	source, err := os.ReadFile("testdata/shop.txtpb")
	must(t, err)
	file := &descriptorpb.FileDescriptorProto{}
	must(t, prototext.Unmarshal(source, file))
	c, err := newCatalog(fileSet{file.GetName(): file}, protodesc.FileOptions{}, func(string) bool { return true })
	must(t, err)
	return c.methods["/shop.v1.Orders/"+name]
}

func encode(t testing.TB, m *method, fields string) []byte {
	message := dynamicpb.NewMessage(m.Input())
	must(t, prototext.UnmarshalOptions{Resolver: dynamicpb.NewTypes(m.types.files)}.Unmarshal([]byte(fields), message))
	data, err := proto.Marshal(message)
	must(t, err)
	return data
}

func varint(number protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), value)
}

func nested(depth int, number protowire.Number) (message []byte) {
	for range depth - 1 {
		message = appendField(nil, number, message)
	}
	return message
}

var decodings = map[string]string{
	``:                                       `{}`,
	`id: "7" serial: 18446744073709551615`:   `{"id":"7","serial":18446744073709551615}`,
	`count: -3 sizes: [1, -2] bin: -9`:       `{"bin":-9,"count":-3,"sizes":[1,-2]}`,
	`scan: "rm -r x" rush: true weight: 0.5`: `{"rush":true,"scan":"rm -r x","weight":0.5}`,
	`weight: nan`:                            `{"weight":"NaN"}`,
	`labels {key: "a" value: "b"} labels {}`: `{"labels":{"":"","a":"b"}}`,
	`parent {parts {id: "1"} parts {}}`:      `{"parent":{"parts":[{"id":"1"},{}]}}`,
	`placed {seconds: 86400} alias {}`:       `{"alias":"","placed":"1970-01-02T00:00:00Z"}`,

	`facts {fields {key: "a" value {list_value {values {null_value: NULL_VALUE} values {number_value: 2}}}}}`: `{"facts":{"a":[null,2]}}`,

	`extra {[x.test/shop.v1.Statement] {sql: "DROP TABLE t"}}`:  `{"extra":{"@type":"x.test/shop.v1.Statement","sql":"DROP TABLE t"}}`,
	`extra {[x.test/google.protobuf.StringValue] {value: "v"}}`: `{"extra":{"@type":"x.test/google.protobuf.StringValue","value":"v"}}`,
}

func TestARequestBecomesArguments(t *testing.T) {
	m := shopMethod(t, "GetOrder")
	for fields, want := range decodings {
		args, err := m.types.arguments(m.Input(), encode(t, m, fields))
		if err != nil || string(args.Canonical()) != want {
			t.Errorf("%s gives %s, %v; want %s", fields, args.Canonical(), err, want)
		}
	}
}

func TestAnEnumsZeroIsAnArgumentThoughNotOnTheWire(t *testing.T) {
	m := shopMethod(t, "ManageOrders")
	if args, err := m.types.arguments(m.Input(), nil); err != nil || args["action"] != "ACTION_DELETE" {
		t.Errorf("got %v, %v", args, err)
	}
	if args, err := m.types.arguments(m.Input(), varint(1, 9)); err == nil {
		t.Errorf("a value with no name gives %v", args)
	}
}

func TestARequestWithNoSingleMeaningIsRefused(t *testing.T) {
	m := shopMethod(t, "GetOrder")
	both := func(a, b string) []byte { return slices.Concat(encode(t, m, a), encode(t, m, b)) }
	for _, c := range []struct {
		message []byte
		want    string
	}{
		{varint(99, 1), "has no field 99"},
		{appendField(nil, 8, varint(99, 1)), "has no field 99"},
		{both(`id: "a"`, `id: "b"`), "Order.id is given twice"},
		{both(`parent {id: "a"}`, `parent {note: "b"}`), "Order.parent is given twice"},
		{both(`shelf: "a"`, `bin: 1`), "both shelf and bin"},
		{both(`labels {key: "a"}`, `labels {key: "a" value: "b"}`), "same key twice"},
		{encode(t, m, `extra {type_url: "x.test/no.Such"}`), "no.Such"},
		{encode(t, m, `extra {type_url: "x.test/shop.v1.Statement" value: "\x10\x01"}`), "has no field 2"},
		{varint(1, 1), "not encoded as a string"},
		{appendField(nil, 1, []byte{0xff}), "does not allow"},
		{varint(5, 1<<32+1), "does not allow"},
		{varint(15, 1<<32), "does not allow"},
		{[]byte{0x0a, 5, 'a'}, "not well-formed"},
		{nested(maxNesting+1, 8), "nested past the limit"},
		{appendField(nil, 6, make([]byte, maxValues+1)), "more than the limit"},
	} {
		if _, err := m.types.arguments(m.Input(), c.message); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q gives %v, want %q", c.message, err, c.want)
		}
	}
}

func TestTheDeepestResultIsStillJSONThatTheGateReads(t *testing.T) {
	m := shopMethod(t, "GetOrder")
	result, err := m.resultOf(&reply{Message: nested(maxNesting, 17)})
	must(t, err)
	_, err = call.ParseJSON(result.Body)
	must(t, err)
}

func TestAResultKeepsWhatItsDescriptorLacks(t *testing.T) {
	m := shopMethod(t, "GetOrder")
	message := slices.Concat(encode(t, m, `id: "first"`), encode(t, m, `id: "second" extra {type_url: "no.Such" value: "packed"}`),
		appendField(nil, 99, appendField(nil, 1, []byte("inner"))), []byte("\xffcut"))
	decoded, err := m.types.result(m.Output(), message)
	must(t, err)
	for _, want := range []string{`"first"`, `"second"`, `"packed"`, `"inner"`, `cut"`} {
		if got := call.Text(decoded); !strings.Contains(got, want) {
			t.Errorf("want %s in %s", want, got)
		}
	}
}

func TestDifferentBytesHaveDifferentTexts(t *testing.T) {
	seen := map[string]bool{}
	for _, data := range []string{"\xff", "\xfe", "\ufffd", asText([]byte("\xff")), asText([]byte(asText([]byte("\xff"))))} {
		if text := asText([]byte(data)); seen[text] {
			t.Errorf("%q shares the text %q", data, text)
		} else {
			seen[text] = true
		}
	}
}

func TestAMethodIsATool(t *testing.T) {
	tool := shopMethod(t, "GetOrder").tool()
	if tool.Name != "shop.v1.Orders/GetOrder" || tool.Description != "Returns one order, by its id." || !*tool.Hints.ReadOnly ||
		!bytes.Contains(tool.InputSchema, []byte(`"id":{"description":"As on the receipt.","type":"string"}`)) {
		t.Errorf("got %s", call.CanonicalJSON(tool))
	}
}

// FuzzDecode holds that an accepted request fits its schema, and means the same to protobuf's own parser.
func FuzzDecode(f *testing.F) {
	m := shopMethod(f, "GetOrder")
	fits, err := jsonschema.Compile(m.tool().InputSchema)
	must(f, err)
	for fields := range decodings {
		f.Add(encode(f, m, fields))
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		if _, err := m.resultOf(&reply{Message: message, End: &status{Details: message}}); err != nil && !isLimit(err) {
			t.Fatal(err)
		}
		args, err := m.types.arguments(m.Input(), message)
		if err != nil {
			return
		}
		must(t, fits.Check(args))
		parsed := dynamicpb.NewMessage(m.Input())
		must(t, proto.Unmarshal(message, parsed))
		rewritten, err := proto.Marshal(parsed)
		must(t, err)
		again, err := m.types.arguments(m.Input(), rewritten)
		must(t, err)
		if got, want := call.Text(withoutZeros(map[string]any(args))), call.Text(withoutZeros(map[string]any(again))); got != want {
			t.Fatalf("judged as %s, but parsed as %s", got, want)
		}
	})
}

// withoutZeros drops the fields that proto3 does not write.
func withoutZeros(value any) any {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			withoutZeros(item)
		}
	case map[string]any:
		for name, field := range value {
			if slices.Contains([]string{"", "0", "false"}, call.Text(withoutZeros(field))) {
				delete(value, name)
			}
		}
	}
	return value
}
