package grpc

import (
	"context"
	"errors"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// The two versions of server reflection differ only in name.
const (
	reflectionV1      = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"
	reflectionV1Alpha = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
)

// The fields of ServerReflectionRequest and ServerReflectionResponse. Lists keep their items in field 1.
const (
	askFile       protowire.Number = 3
	askSymbol     protowire.Number = 4
	askExtensions protowire.Number = 6
	askServices   protowire.Number = 7

	answerTo         protowire.Number = 2
	answerFiles      protowire.Number = 4
	answerExtensions protowire.Number = 5
	answerServices   protowire.Number = 6
	answerError      protowire.Number = 7
)

// serveReflection answers from the catalog, so that nothing an agent asks reaches the upstream.
func (x *exchange) serveReflection(ctx context.Context) *status {
	// The stream lasts as long as its client likes, which must not hold up a shutdown.
	done := make(chan struct{})
	defer close(done)
	go func() {
		select {
		case <-x.config.Stopping:
			_ = x.request.Body.Close() // this only ends the read below
		case <-done:
		}
	}()
	for {
		question, err := x.frames.next()
		if errors.Is(err, io.EOF) {
			return &status{}
		}
		if err != nil {
			return &status{Code: unavailable, Message: "Remit ended the reflection stream: " + err.Error() + "."}
		}
		c, err := x.source.current(ctx)
		if err != nil {
			return undescribed(err)
		}
		kind, answer := c.answer(question)
		if x.send(&reply{Message: appendField(appendField(nil, answerTo, question), kind, answer)}) != nil {
			return &status{Code: cancelled}
		}
	}
}

func (c *catalog) answer(question []byte) (kind protowire.Number, answer []byte) {
	for r := range records(question) {
		switch name := string(r.bytes); r.number {
		case askServices:
			for _, service := range c.services {
				answer = appendField(answer, 1, appendField(nil, 1, []byte(service)))
			}
			return answerServices, answer
		case askExtensions: // a request may carry none
			return answerExtensions, appendField(nil, 1, r.bytes)
		case askFile:
			if file, err := c.files.FindFileByPath(name); err == nil {
				return answerFiles, withImports(file)
			}
		case askSymbol:
			if symbol, err := c.files.FindDescriptorByName(protoreflect.FullName(name)); err == nil {
				return answerFiles, withImports(symbol.ParentFile())
			}
		}
	}
	answer = protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), uint64(notFound))
	return answerError, appendField(answer, 2, []byte("the upstream's descriptors do not have that"))
}

func withImports(file protoreflect.FileDescriptor) (answer []byte) {
	files := []protoreflect.FileDescriptor{file}
	for i := 0; i < len(files); i++ {
		encoded, _ := proto.MarshalOptions{AllowPartial: true}.Marshal(protodesc.ToFileDescriptorProto(files[i])) // it was decoded from this form
		answer = appendField(answer, 1, encoded)
		for j := range files[i].Imports().Len() {
			if imported := files[i].Imports().Get(j).FileDescriptor; !imported.IsPlaceholder() && !slices.Contains(files, imported) {
				files = append(files, imported)
			}
		}
	}
	return answer
}
