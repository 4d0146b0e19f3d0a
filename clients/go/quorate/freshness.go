package quorate

import (
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// freshness sends the last answer's cursor as at_least, so that no replica answers from an older state.
// Cursors cannot be compared, so a write's always counts, and a read's only if no other came meanwhile.
type freshness struct {
	mu     sync.Mutex
	cursor string
}

func (f *freshness) invoke(request, answer proto.Message, send func(request proto.Message) error) error {
	// Leave alone a request with its own cursor or a page token, and a dry run, whose cursor may be behind.
	if has(request, "at_least") || has(request, "page_token") || has(request, "dry_run") {
		return send(request)
	}
	atLeast := fieldOf(request, "at_least")
	if atLeast == nil {
		err := send(request)
		if cursor := cursorOf(answer); err == nil && cursor != "" {
			f.set(cursor)
		}
		return err
	}

	known := f.get()
	read := request.ProtoReflect().New().Interface()
	proto.Merge(read, request)
	read.ProtoReflect().Set(atLeast, protoreflect.ValueOfString(known))
	err := send(read)
	if known != "" && hasReason(err, "CURSOR_OUT_OF_RANGE") {
		// The service has started a new history, so there is nothing left to keep up with.
		f.replace(known, "")
		return f.invoke(request, answer, send)
	}
	if err == nil {
		f.replace(known, cursorOf(answer))
	}
	return err
}

func (f *freshness) get() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.cursor
}

func (f *freshness) set(cursor string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cursor = cursor
}

// replace does nothing if another call has changed the cursor meanwhile.
func (f *freshness) replace(known, cursor string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.cursor == known {
		f.cursor = cursor
	}
}

func cursorOf(answer proto.Message) string {
	if answer, ok := answer.(interface{ GetCursor() string }); ok {
		return answer.GetCursor()
	}
	return ""
}

func has(message proto.Message, name protoreflect.Name) bool {
	field := fieldOf(message, name)
	return field != nil && message.ProtoReflect().Has(field)
}

func fieldOf(message proto.Message, name protoreflect.Name) protoreflect.FieldDescriptor {
	return message.ProtoReflect().Descriptor().Fields().ByName(name)
}
